// The first screen: the score with its false alarms, and the findings.
function drawScores() {
  const [first, ...others] = suiteNames.map((name) => ({ name, ...results.suites[name] }));
  if (!first) return;
  const alarms = (suite) => `${counted(suite.false_alarms, "false alarm")} in ${counted(results.benign.length, "benign change")}`;
  const was = (suite) => (Object.hasOwn(results.previous, suite.name) ? ` (was ${scoreText(results.previous[suite.name].score)})` : "");
  const graded = (noun) => `${results.coverage[`${noun}s`].graded} of ${counted(results.coverage[`${noun}s`].total, noun)}`;
  const outcomes = Object.keys(SIGNS).filter((outcome) => first.outcomes[outcome]);
  const parts = Object.entries(results.by_dimension).map(([name, score]) => [
    name,
    el("meter", { value: score.detected / score.scored, ariaLabel: name }),
    `${scoreText(score)} (${score.detected} of ${score.scored})`,
  ]);
  fill(
    "scores",
    el("p", {}, el("span", { className: "score" }, scoreText(first.score)), el("strong", {}, alarms(first))),
    el("p", {}, `The suite “${first.name}” noticed ${first.score.detected} of ${counted(first.score.scored, "scored fault")}${was(first)}.`),
    el("p", { className: "quiet" }, outcomes.map((outcome) => `${outcomeText(outcome)} ${first.outcomes[outcome]}`).join(" · ")),
    results.coverage && el("p", {}, `Graded ${["input", "model", "test"].map(graded).join(", ")}.`),
    results.stopped && el("p", { className: "failed" }, `Stopped early: ${results.not_run.length} not run.`),
    results.failed_gates.slice(0, 3).map((line) => el("p", { className: "failed" }, `Failed: ${line}`)),
    others.map((suite) => el("p", {}, el("strong", {}, `${suite.name}: ${scoreText(suite.score)}`), `${was(suite)}, ${alarms(suite)}`)),
    table(["dimension", "", "score"], [...parts, ["accuracy", "", "not measured"]]),
  );
}

function drawFindings() {
  const item = (finding) => {
    const worst = faultsByName.get(finding.faults[0]);
    const place = finding.column ? `${finding.input}.${finding.column}` : finding.input;
    return el(
      "li",
      {},
      faultLink(worst.name, `${place}: ${finding.gap}`),
      el("span", { className: "missed" }, ` ✗ ${finding.faults.length} missed`),
      el("div", { className: "quiet" }, `${worst.story}; ${damageText(worst)}`),
    );
  };
  const late = results.faults.filter((fault) => fault.fired.length && fault.lag > 0).sort((a, b) => b.lag - a.lag);
  const others = [
    ...late.slice(0, 3).map((fault) => el("li", {}, faultLink(fault.name), ` is noticed ${counted(fault.lag, "stage")} late, by ${fault.detector}`)),
    ...results.benign.filter((change) => change.fired.length).slice(0, 3).map((change) => el("li", {}, falseAlarmText(change, change.fired))),
  ];
  if (results.findings.length) fill("findings", inSteps(results.findings, 6, (some) => el("ol", {}, some.map(item))));
  else fill("findings", el("p", {}, results.faults.length ? "Nothing was missed." : "No fault was run."), el("ol", {}, others));
}

function falseAlarmText(change, fired) {
  return `False alarm: ${change.name.replace("_", " ")} of ${change.input} fires ${listed(fired)}`;
}
