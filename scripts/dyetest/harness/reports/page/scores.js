// The top of the page: what failed, and the score with all that qualifies it.
function drawAlerts() {
  const alert = (id, title, lines) => lines.length > 0 && el("section", { id, className: "alert" }, el("h2", {}, title), inSteps(id, lines, 4, bullets));
  const waiting = `These figures are incomplete: ${figure(results.not_run.length)} of the planned changes to the data did not run.`;
  fill(
    "alerts",
    alert("gates", "This run failed its gates", results.failed_gates),
    alert("nearly-met", "Rules that a few of today's rows break", results.nearly_met),
    alert("new-risks", "What got worse since the earlier run", results.new_risks.map(riskLine)),
    alert("new-exemptions", "What dyetest.yml newly keeps from the gates", results.new_exemptions.map(({ says }) => says)),
    alert("stopped", "This run stopped early", results.stopped ? present([waiting, results.stop_cause]) : []),
  );
}

function riskLine({ kind, name, says, faults: [worst], file }) {
  return [says, " ", faultsByName.has(worst) && faultLink(`${kind}:${name}`, worst, "See the figures and rows"), file && quiet("A test would go in ", el("code", {}, file))];
}

function drawScores() {
  const tile = (value, name, means, was) =>
    el("div", { className: "tile" }, el("p", {}, el("strong", {}, value), ` ${name}`, was !== undefined && el("span", { className: "was" }, ` was ${was}`)), quiet(means));
  const { detected, scored } = results.suites[suite.name].score;
  const outcome = ([name, { sign, means }]) => {
    const label = el("span", { className: name }, `${sign} ${figure(suite.outcomes[name])} ${name.replace("_", " ")}`);
    return el("span", {}, link(`outcome:${name}`, onlyFaults({ outcome: name }), label), ` (${means})`);
  };
  fill(
    "scores",
    el(
      "div",
      { className: "tiles" },
      tile(suite.stopped, "damage noticed", `The share of all damage on which a test fired. Failing tests blocked ${suite.blocked}.`, suite.was?.stopped),
      tile(scored ? suite.score.split(" ")[0] : "n/a", "score", `Tests noticed ${figure(detected)} of ${counted(scored, "scored fault")}.`, suite.was?.score),
      tile(figure(suite.false_alarms), suite.false_alarms === 1 ? "false alarm" : "false alarms", `In ${counted(results.benign.length, "benign (harmless) change")} to the data.`, suite.was?.false_alarms),
    ),
    el("p", { className: "quiet outcomes" }, Object.entries(OUTCOMES).filter(([name]) => suite.outcomes[name]).map(outcome)),
    quiet(
      wording.extent.join(" "),
      suite.was && " The earlier figures are for the faults that ran both times.",
      results.gates.length > 0 && !results.failed_gates.length && !results.stopped && ` No gate failed (${results.gates.join(", ")}).`,
    ),
    suite.doubts.length > 0 && el("div", { className: "quiet" }, inSteps("doubts", suite.doubts, 3, bullets)),
    suites.length > 1 && folded("all-suites", `Compare the ${suites.length} suites`, suiteTable()),
  );
}

function suiteTable() {
  const row = (one) => [one.name, one.stopped, one.blocked, one.score + (one.was ? `, was ${one.was.score}` : ""), one.alarms, one.outcomes.unknown ?? 0];
  return table(["suite", "damage noticed", "damage blocked", "score", "false alarms", "unknown"], suites.map(row));
}

function drawDimensions() {
  const rows = suite.dimensions.map(({ name, score, stopped, blocked }) => [name, score, stopped, blocked]);
  fill("dimensions", table(["dimension", "score", "damage noticed", "blocked"], [...rows, ["accuracy", "not measured", "", ""]]));
}
