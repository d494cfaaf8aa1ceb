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
  const waiver = ["To accept this gap, put this under ", el("code", {}, "waivers:"), " in dyetest.yml, with your reason."];
  const steps = [
    faultLink("worst", worst.name, "See the figures and rows"),
    finding.faults.length > 1 && findingLink("all", finding, `All ${counted(finding.faults.length, "missed fault")}`),
    finding.file && el("span", { className: "quiet" }, "A test would go in ", el("code", {}, finding.file)),
    remedy(worst),
    folded(`waiver:${worst.name}`, "Waive", el("p", {}, waiver), copyable(finding.waiver)),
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

function remedy(worst) {
  if (!results.suggestions) return null;
  const at = results.suggestions.findIndex((suggestion) => suggestion.catches.includes(worst.name));
  if (at >= 0) return link(`remedy:${worst.name}`, { at: `suggestion-${at + 1}` }, `Suggestion ${at + 1} catches it: ${results.suggestions[at].says}`);
  return el("span", {}, results.uncaught.includes(worst.name) ? "No suggested test catches it" : "No new test was tried on it");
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
