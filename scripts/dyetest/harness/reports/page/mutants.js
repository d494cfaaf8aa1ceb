// The page of `dyetest mutate`: the score, the findings, and each model's source with its mutants on their lines.
const mutants = results.mutants.map((mutant, at) => ({ ...mutant, ...wording.mutants[at], shown: mutant.waived ? "waived" : mutant.outcome }));
const mutantsByName = new Map(mutants.map((mutant) => [mutant.name, mutant]));
const models = results.mutated_models.map((model, at) => ({ ...model, ...wording.mutated_models[at] }));
const [suite] = suites;
const linkTo = (anchor, text) => el("a", { href: `#${encodeURIComponent(anchor)}` }, text);
const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? el("code", {}, part) : part));
const outcomeView = (outcome) => el("span", { className: `outcome ${outcome}` }, `${OUTCOMES[outcome].sign} ${outcome}`);

// What is folded away is only built once it is opened, so that thousands of lines cost nothing.
function lazily(properties, summary, draw) {
  const details = el("details", properties, el("summary", {}, summary));
  details.unfold = () => {
    if (details.childElementCount === 1) details.append(...present([draw()]));
    details.open = true;
  };
  details.ontoggle = () => details.open && details.unfold();
  return details;
}

function mutantView(mutant) {
  const patchLine = (line) => el("span", { className: { "+": "plus", "-": "minus" }[line[0]] ?? "" }, `${line}\n`);
  return lazily({ id: mutant.name, className: "mutant" }, [outcomeView(mutant.shown), " ", withCode(mutant.text)], () => [
    el("pre", { tabIndex: 0 }, mutant.patch.trimEnd().split("\n").slice(3).map(patchLine)),
    mutant.waived && el("p", {}, `It is waived: ${mutant.waived}`),
    mutant.impact.length > 0 && impactTable(mutant.impact.slice(0, 6)),
    Object.entries(mutant.differences).map(([model, rows]) => differenceView(model, rows)),
    Object.entries(mutant.alarms).slice(0, 4).map(([test, alarm]) => alarmView(test, alarm)),
    Object.entries(mutant.errors).map(([node, message]) => el("p", {}, `${node}: ${message}`)),
    quiet("To run it alone:"),
    copyable(mutant.command),
    mutant.shown === "missed" && [quiet("To live with it, put this under waivers: in dyetest.yml, with your reason."), copyable(mutant.waiver)],
  ]);
}

function modelView(model) {
  const own = mutants.filter((mutant) => mutant.model === model.name);
  const lineView = (text, at) => {
    const here = own.filter(({ line }) => line === at + 1);
    const worst = ["missed", "unknown", "inert", "warned", "caught"].find((outcome) => here.some(({ shown }) => shown === outcome));
    return [el("div", { className: `line ${worst ? `has-${worst}` : ""}` }, el("span", {}, at + 1), el("code", {}, text)), here.map(mutantView)];
  };
  const counts = Object.keys(OUTCOMES).map((outcome) => [outcome, own.filter(({ shown }) => shown === outcome).length]);
  const tally = counts.filter(([, count]) => count).map(([outcome, count]) => el("span", { className: outcome }, `${count} ${outcome}`));
  const summary = [el("strong", {}, model.name), el("span", {}, own.length ? model.score : "no mutants"), tally];
  return lazily({ id: model.name, className: "source" }, summary, () => [
    quiet(model.file, model.unmutated && `. ${model.unmutated}`),
    model.source.trimEnd().split(/\r?\n/).map(lineView),
  ]);
}

function findingView([name, ...others], at) {
  const mutant = mutantsByName.get(name);
  return el(
    "li",
    {},
    el("span", { className: "rank" }, at + 1),
    el("div", {}, el("p", { className: "harm" }, linkTo(name, `${mutant.file}:${mutant.line}`)), el("p", {}, withCode(mutant.text)), others.length > 0 && quiet(`${counted(others.length, "more slip")} on that line passed too.`)),
    el("div", { className: "damage quiet" }, `damage ${damageFigure(mutant.damage)}`, el("meter", { value: mutant.damage ?? 0 })),
  );
}

function suggestionView(found, at) {
  const slips = found.catches.map((name) => linkTo(name, withCode(mutantsByName.get(name).story)));
  return el("li", { id: `suggestion-${at + 1}` }, el("h3", {}, `${found.input}: ${found.says}`), quiet("It fails ", separated(slips, "; "), "."), pastesView(found));
}

function followLink() {
  const anchor = decodeURIComponent(location.hash.slice(1));
  if (!anchor) return;
  byId(mutantsByName.get(anchor)?.model ?? anchor)?.unfold?.();
  const target = byId(anchor);
  byId("not-here").hidden = Boolean(target);
  target?.unfold?.();
  (target ?? byId("not-here")).scrollIntoView({ block: "center" });
}

function reviewView({ headline, sections, extent }) {
  const parts = Object.entries(sections).filter(([title]) => !title.startsWith("Slips"));
  parts.sort(([one], [other]) => (other === "Failed") - (one === "Failed"));
  const differences = results.review.changed_rows.filter(({ difference }) => difference);
  const rowsView = ({ model, difference }) =>
    lazily({}, `The figures and rows of ${model}`, () => [impactTable(results.figures.filter((one) => one.model === model).slice(0, 10)), differenceView(model, difference, { before: "base", after: "now" })]);
  return [
    el("section", {}, el("h2", {}, headline), quiet(extent)),
    parts.map(([title, lines]) => el("section", { className: title === "Failed" ? "alert" : "" }, el("h2", {}, title), bullets(lines.map(withCode)), title === "Served figures" && differences.map(rowsView))),
    mutants.length > 0 && el("h2", {}, "Slips on the changed lines"),
  ];
}

const tile = (value, name) => el("div", { className: "tile" }, el("strong", {}, value), el("p", {}, name));
const byScore = (one, other) => (one.share ?? 2) - (other.share ?? 2);

document.title = `dyetest: ${results.project}`;
fill("project", results.project);
fill("about", wording.review ? "dyetest built both versions of this project on a copy of the same data. No real file or table was changed." : "dyetest made small slips in a copy of this project's SQL, and ran its data tests and unit tests on each. Each slip is a mutant. No real file or table was changed.");
fill(
  "main",
  el("section", { id: "not-here", className: "alert", hidden: true }, el("p", {}, "The mutant that this link names is not in this report.")),
  wording.review && reviewView(wording.review),
  !wording.review && results.failed_gates.length > 0 && el("section", { className: "alert" }, el("h2", {}, "Failed"), bullets(results.failed_gates.map(withCode))),
  (!wording.review || mutants.length > 0) && el(
    "section",
    {},
    el("div", { className: "tiles" }, tile(suite.score, "of the mutants that a test could see were noticed"), tile(suite.stopped, "of their damage was noticed"), tile(suite.blocked, "of it failed a test")),
    el("p", { className: "outcomes" }, Object.keys(OUTCOMES).filter((outcome) => suite.outcomes[outcome]).map((outcome) => el("span", {}, `${suite.outcomes[outcome]} `, outcomeView(outcome), `: ${OUTCOMES[outcome].means}`))),
    [...(wording.review ? [] : wording.extent), ...wording.remarks, ...suite.doubts].map((line) => quiet(line)),
  ),
  wording.slips.length > 0 && el("section", {}, el("h2", {}, "Slips that would pass every test"), el("ol", { className: "findings" }, wording.slips.slice(0, 10).map(findingView))),
  results.suggestions?.length > 0 && el("section", { id: "suggestions" }, el("h2", {}, "Suggested unit tests"), el("p", {}, `${wording.todays_rows} ${TO_ADD_ALL}`), el("ol", {}, results.suggestions.map(suggestionView))),
  (wording.review ? mutants : models).length > 0 && el("section", {}, el("h2", {}, "Models, with the lowest score first"), models.toSorted(byScore).map(modelView)),
  results.unit_tests.length > 0 && el("section", {}, el("h2", {}, "Unit tests"), table(["unit test", "mutants of its model", "it failed on", "only it noticed"], results.unit_tests.map(({ name, reached, caught, alone }) => [name, reached, caught || "none", alone]))),
  listView("Waivers", wording.waivers),
  listView("Left out", results.left_out.map(({ what, name, reason }) => `${what} ${name}: ${reason}`)),
);
addEventListener("hashchange", followLink);
followLink();
