// The findings, each told by how wrong its worst fault made the served models.
function findingLink(from, { faults: [worst, ...others] }, label) {
  return link(`${from}-finding:${worst}`, others.length ? onlyFaults({ finding: worst }) : { fault: worst }, label);
}

function drawFindings() {
  const [serious, cosmetic] = [false, true].map((wanted) => suite.findings.filter((finding) => finding.is_cosmetic === wanted));
  const list = (id, findings, start) =>
    inSteps(id, findings, 10, (some) => el("ol", { className: "findings" }, some.map((finding, at) => findingItem(finding, start + at))));
  fill(
    "finding-list",
    serious.length > 0 && list("serious", serious, 1),
    cosmetic.length > 0 && folded("cosmetic", suite.cosmetic, list("cosmetic", cosmetic, serious.length + 1)),
    !suite.findings.length && withoutFindings(),
  );
}

function findingItem(finding, rank) {
  const worst = faultsByName.get(finding.faults[0]);
  const isHelped = results.suggestions?.some(({ catches }) => finding.faults.some((name) => catches.includes(name)));
  const steps = [
    faultLink("worst", worst.name, "See the figures and rows"),
    finding.faults.length > 1 && findingLink("all", finding, `All ${counted(finding.faults.length, "missed fault")}`),
    finding.file && !isHelped && el("span", { className: "quiet" }, "A test would go in ", el("code", {}, finding.file)),
    remedy(finding.faults, finding.why_open),
    waiverView(`waiver:${worst.name}`, finding.waiver),
  ];
  return el(
    "li",
    {},
    el("span", { className: "rank" }, rank),
    el(
      "div",
      {},
      el("p", { className: "harm" }, findingLink("headline", finding, `${worst.harm}.`), changeView(worst)),
      el("p", {}, el("strong", {}, `${finding.title}.`), ` ${worst.happened} No test noticed.`),
      finding.also_in.length > 0 && quiet(`The same fix is needed for ${listed(finding.also_in)}.`),
      verdictOf(worst).doubt && quiet(verdictOf(worst).doubt),
      el("div", { className: "next-steps" }, steps),
    ),
    el("div", { className: "damage quiet" }, `damage ${damageFigure(finding.damage)}`, finding.damage !== null && el("meter", { value: finding.damage, ariaLabel: "damage" })),
  );
}

function remedy(names, whyOpen) {
  if (!results.suggestions) return null;
  const caughtBy = ({ catches }) => names.filter((name) => catches.includes(name)).length;
  const helping = results.suggestions.map((found, at) => ({ found, at, caught: caughtBy(found) })).filter(({ caught }) => caught);
  const share = (caught) => (names.length === 1 ? "it" : `${caught} of its ${names.length} faults`);
  const elsewhere = (found) => (found.input === faultsByName.get(names[0]).input ? "" : `, on ${found.input},`);
  const told = ({ found, at, caught }) =>
    link(`remedy:${names[0]}:${at}`, { fault: "", at: `suggestion-${at + 1}` }, `Suggestion ${at + 1}${elsewhere(found)} ${found.only_warns ? "warns of" : "catches"} ${share(caught)}: ${found.says}`);
  if (helping.length) return helping.map(told);
  return el("span", {}, names.some((name) => results.uncaught.includes(name)) ? `No suggested test catches it. ${whyOpen ?? ""}`.trim() : "No new test was tried on it");
}

function waiverView(id, waiver) {
  const how = ["To accept this gap, put this under ", el("code", {}, "waivers:"), " in dyetest.yml, with your reason."];
  return folded(id, "Waive", el("p", {}, how), copyable(waiver));
}

// What is left to improve on when there is no finding.
function withoutFindings() {
  const late = faults.filter((fault) => verdictOf(fault).fired.length && verdictOf(fault).lag > 0).sort((a, b) => verdictOf(b).lag - verdictOf(a).lag);
  const lateLine = (fault) => [faultLink("late", fault.name), ` is only noticed ${counted(verdictOf(fault).lag, "model")} downstream, by ${verdictOf(fault).detector}.`];
  const others = suites.filter((other) => other.findings.length);
  const otherLine = ({ name, outcomes }) => link(`suite:${name}`, { suite: name, at: "" }, `The suite ${name} missed ${counted(outcomes.missed, "fault")}.`);
  return [el("p", {}, whyNoFindings()), bullets([...others.map(otherLine), ...late.slice(0, 3).map(lateLine), ...falseAlarms().slice(0, 3)])];
}

function whyNoFindings() {
  const has = (...outcomes) => faults.some((fault) => outcomes.includes(verdictOf(fault).outcome));
  if (!faults.length) return "No fault was run.";
  if (has("unknown", "timeout") || results.stopped) return "There is no finding, but some faults have no verdict.";
  if (has("missed")) return "Every missed fault is waived.";
  return suites.length > 1 ? `The suite ${suite.name} missed nothing.` : "Nothing was missed.";
}
