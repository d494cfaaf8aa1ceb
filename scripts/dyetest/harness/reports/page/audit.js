// The test audit, the suggestions, and what was left out.
const AUDIT = {
  red_on_clean_data: () => "fails on clean data, so it was left out",
  only_one: (test) => `the only one to notice ${counted(test.alone, "fault")}`,
  redundant: (test) => `adds nothing to ${listed(test.covered_by, 2)}`,
  useful: () => "notices what others do too",
  never_fired: (test) => `never fired on a fault; ${counted(test.reached, "fault")} reached its model`,
};

function drawAudit() {
  const rank = (test) => Object.keys(AUDIT).indexOf(test.verdict);
  const tests = [...suite.audit].sort((a, b) => b.false_alarms - a.false_alarms || rank(a) - rank(b) || b.caught - a.caught || b.reached - a.reached);
  const row = (test) => [test.name, test.caught, test.false_alarms ? el("span", { className: "failed" }, `! ${test.false_alarms}`) : 0, AUDIT[test.verdict](test)];
  fill(
    "audit-table",
    inSteps("audit", tests, 12, (some) => table(["test", "faults noticed", "false alarms", "verdict"], some.map(row))),
    titledList("False alarms", falseAlarms()),
    titledList("Tests that have no owner", results.unowned_checks.filter((test) => suite.tests.includes(test))),
  );
}

const titledList = (title, lines) => lines.length > 0 && [el("h3", {}, title), inSteps(title, lines, 8, bullets)];

function falseAlarms() {
  const fired = (change) => change.suites[suite.name].fired;
  return results.benign.filter((change) => fired(change).length).map((change) => `A harmless ${change.name.replace("_", " ")} in ${change.input} fires ${listed(fired(change))}.`);
}

function drawSuggestions() {
  const item = (found, at) => {
    const closed = suite.findings.filter((finding) => found.catches.includes(finding.faults[0]));
    const closes = (finding) => {
      const caught = finding.faults.filter((name) => found.catches.includes(name)).length;
      const share = caught < finding.faults.length && ` (${caught} of its ${finding.faults.length} faults, including the worst)`;
      return [findingLink(`suggestion-${at + 1}`, finding, finding.title), share];
    };
    return el(
      "li",
      { id: `suggestion-${at + 1}`, tabIndex: -1 },
      el("h3", {}, `${found.input}: ${found.says}`),
      found.catches.length > 0 && el("p", {}, link(`catches:${at + 1}`, onlyFaults({ suggestion: at + 1 }), `It notices ${counted(found.catches.length, "missed fault")}`), "."),
      found.earlier.length > 0 && quiet(`It notices ${counted(found.earlier.length, "fault")} sooner than your tests do.`),
      quiet(`Damage noticed, with it and those above: ${wording.suggestions[at].stopped}, and blocked: ${wording.suggestions[at].blocked}. ${wording.suggestions[at].proof}`),
      closed.length > 0 && el("p", {}, "It closes ", separated(closed.map(closes), "; "), "."),
      pastesView(found),
    );
  };
  if (!results.suggestions) {
    fill("suggestion-list", el("p", {}, el("code", {}, "dyetest suggest"), " tries new tests on these findings, and lists here the ones that work."));
  } else if (!results.suggestions.length) {
    fill("suggestion-list", el("p", {}, "No test that was tried improves on the ones you have."));
  } else {
    const intro = el("p", {}, `Each passed on clean data and on every benign change. ${TO_ADD_ALL}`);
    fill("suggestion-list", intro, el("ol", {}, results.suggestions.map(item)));
  }
}

function drawCaveats() {
  const leftOut = [
    ...(results.coverage?.ungraded ?? []).map(({ name, reason }) => `input ${name} was not graded: ${reason}`),
    ...results.left_out.map(({ what, name, reason, below }) => `${what} ${name}: ${reason}${below.length ? ` (and downstream of it, ${listed(below)})` : ""}`),
    ...(results.coverage?.other_models.length ? [`These models were not graded, as dyetest.yml or --select sets them aside, or no fault reaches them: ${listed(results.coverage.other_models, 20)}`] : []),
    ...Object.entries(results.unstable).map(([model, columns]) => `model ${model} differs between two clean builds in ${listed(columns) || "its rows"}`),
    ...results.benign.filter((change) => Object.keys(change.errors).length).map(({ name, input, errors }) => `The benign change ${name} of ${input} broke ${listed(Object.keys(errors))}`),
  ];
  const waived = faults.filter((fault) => fault.waived).map((fault) => [faultLink("waived", fault.name), `: ${fault.harm}.`]);
  const parts = present([
    leftOut.length > 0 && inSteps("left-out", leftOut, 10, bullets),
    titledList("Not run", results.not_run),
    titledList("Waivers", wording.waivers),
    titledList("Waived faults", waived),
  ]);
  fill("caveat-list", parts.length ? parts : el("p", {}, "Nothing."));
}
