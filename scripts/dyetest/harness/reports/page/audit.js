// The test audit, the suggestions, and what was left out.
const AUDIT = {
  red_on_clean_data: () => "red on clean data, so left out",
  only_one: (test) => `the only one to notice ${counted(test.alone, "fault")}`,
  redundant: (test) => `adds nothing to ${listed(test.covered_by, 2)}`,
  useful: () => "notices what others do too",
  never_fired: (test) => `never fired on a fault; ${counted(test.reached, "fault")} reached its model`,
};

function drawAudit() {
  const rank = (test) => Object.keys(AUDIT).indexOf(test.verdict);
  const tests = [...results.tests].sort((a, b) => b.false_alarms - a.false_alarms || rank(a) - rank(b) || b.caught - a.caught || b.reached - a.reached);
  const row = (test) => [test.name, test.suite, `${test.caught}`, test.false_alarms ? el("span", { className: "failed" }, `! ${test.false_alarms}`) : "0", AUDIT[test.verdict](test)];
  const alarms = suiteNames.flatMap((suite) =>
    results.benign.filter((change) => change.suites[suite].fired.length).map((change) => `${falseAlarmText(change, change.suites[suite].fired)} (${suite})`),
  );
  fill(
    "audit-table",
    inSteps(tests, 12, (some) => table(["test", "suite", "noticed", "false alarms", "verdict"], some.map(row))),
    alarms.length > 0 && [el("h3", {}, "False alarms"), ...inSteps(alarms, 8, bullets)],
    results.unowned_checks.length > 0 && [el("h3", {}, "Checks that run where nobody is the owner"), ...inSteps(results.unowned_checks, 8, bullets)],
  );
}

const bullets = (lines) => el("ul", {}, lines.map((line) => el("li", {}, line)));

function copyable(text) {
  const code = el("pre", { tabIndex: 0 }, text);
  const button = el("button", {}, "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected: press Ctrl-C";
  };
  return [code, button];
}

function drawSuggestions() {
  const item = (found) => [
    el("h3", {}, `${found.input}: ${found.says}`),
    el("p", { className: "quiet" }, `Notices ${counted(found.catches.length, "fault")}, such as `, faultLink(found.catches[0])),
    ...copyable(found.yaml),
  ];
  if (!results.suggestions) {
    fill("suggestion-list", el("p", {}, "This command tries tests against these gaps, and lists here the ones that work:"), copyable("dyetest suggest"));
  } else if (!results.suggestions.length) {
    fill("suggestion-list", el("p", {}, "No test that was tried improves on the ones you have."));
  } else {
    const intro = el("p", {}, "Each passed on clean data and on every benign change. ", el("code", {}, "dyetest suggest --write"), " adds them all, with the macros that they need.");
    fill("suggestion-list", intro, inSteps(results.suggestions, 5, (some) => el("div", {}, some.flatMap(item))));
  }
}

function drawCaveats() {
  const lines = [
    ...results.failed_gates.map((line) => `Failed: ${line}`),
    ...results.left_out.map(({ what, name, reason, below }) => `${what} ${name}: ${reason}${below.length ? ` (and with it ${listed(below)})` : ""}`),
    ...Object.entries(results.unstable).map(([model, columns]) => `model ${model} differs between two clean builds in ${listed(columns) || "its rows"}`),
    ...results.benign.filter((change) => Object.keys(change.errors).length).map(({ name, input, errors }) => `The benign change ${name} of ${input} broke ${listed(Object.keys(errors))}`),
    ...(results.stopped ? [`Not run: ${listed(results.not_run)}`] : []),
  ];
  fill("caveat-list", lines.length ? inSteps(lines, 10, bullets) : el("p", {}, "Nothing."));
}
