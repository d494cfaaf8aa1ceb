// One chosen fault: its verdicts, the graph, and rows before and after.
let chosenFault;

function chooseFault(name, goThere) {
  const fault = (chosenFault = faultsByName.get(name));
  drawGraph(fault);
  if (!fault) return;
  fill(
    "fault-title",
    el("p", {}, el("strong", {}, `${fault.input}: ${fault.story}.`), ` ${counted(fault.rows, "row")}; it ${damageText(fault)}.`),
    el("p", {}, suiteNames.flatMap((suite, at) => [at ? " · " : "", `${suite}: `, verdictText(fault, suite)])),
  );
  const shown = [...new Set([fault.input, fault.furthest])].filter((node) => Object.hasOwn(fault.differences, node));
  const word = /^[\w.-]+$/.test(fault.name) ? fault.name : `'${fault.name.replaceAll("'", "'\\''")}'`;
  fill(
    "fault-detail",
    fault.changed.length > 0 && el("p", {}, `Changed: ${listed(fault.changed, 12)}.`),
    suiteNames.filter((suite) => fault.suites[suite].routing).map((suite) => el("p", {}, `${suite}: ${routingText(fault, suite)}`)),
    fault.note && el("p", {}, fault.note),
    Object.entries(fault.errors).slice(0, 5).map(([node, message]) => el("p", {}, el("strong", {}, `⚡ ${node}: `), message)),
    shown.flatMap((node) => differenceView(node, fault.differences[node])),
    Object.entries(fault.alarms).slice(0, 8).flatMap(([test, alarm]) => alarmView(test, alarm)),
    el("p", { className: "quiet" }, "For its SQL and rows, run: ", el("code", {}, `dyetest run --config PATH/TO/plan.yml --only ${word}`)),
  );
  if (goThere) {
    byId("pipeline").focus({ preventScroll: true });
    byId("pipeline").scrollIntoView();
  }
}

function verdictText(fault, suite) {
  const { outcome, detector, lag } = fault.suites[suite];
  const onlyWarned = outcome === "caught" && fault.alarms[detector].status === "warn";
  const by = detector ? ` by ${detector}${onlyWarned ? " (warning)" : ""}${lag === null ? "" : `, lag ${lag}`}` : "";
  return el("span", { className: outcome }, outcomeText(outcome) + by);
}

function routingText(fault, suite) {
  const { recipient, distance, authority, access } = fault.suites[suite].routing;
  const place = fault.definition.repair_at;
  if (recipient === null) return `Nobody hears of it. The repair is at ${place}.`;
  const way = distance === null ? "not connected to" : `${counted(distance, "hop")} from`;
  const answer = (value) => (value === null ? "unknown" : value ? "yes" : "no");
  return `Goes to ${recipient}, ${way} the repair at ${place}. Owns it: ${answer(authority)}. Can read it: ${answer(access)}.`;
}

const valueText = (value) => (value === null ? el("em", {}, "NULL") : value === "" || value !== value.trim() ? `"${value}"` : value);
const scrolling = (content) => el("div", { className: "scrolls", tabIndex: 0 }, content);

function differenceView(node, { rows_lost, rows_added, before, after, retyped }) {
  // A column is marked when its values before and after are not the same.
  const values = (side, at) => JSON.stringify(side.rows.map((row) => row[at]).sort());
  const differs = before.columns.map((_, at) => rows_lost === rows_added && values(before, at) !== values(after, at));
  // In a wide table, what changed would be out of sight.
  const order = before.columns.map((_, at) => at);
  if (order.length > 7) order.sort((a, b) => differs[b] - differs[a]);
  const rows = (label, side) =>
    side.rows.slice(0, 4).map((row) => [label, ...order.map((at) => el("td", { className: label === "after" && differs[at] ? "differs" : "" }, valueText(row[at])))]);
  const [old, fresh] = [rows("before", before), rows("after", after)];
  // Where rows changed in place, each stands next to its old self.
  const inPlace = rows_lost === rows_added && !differs[0];
  const shown = inPlace ? old.flatMap((row, at) => [row, fresh[at]]) : [...old, ...fresh];
  return [
    el("h3", {}, `${node}: ${counted(rows_lost, "clean row")} gone, ${counted(rows_added, "row")} new`),
    ...Object.entries(retyped).map(([column, types]) => el("p", {}, `${column} went from ${types}.`)),
    rows_lost + rows_added > 0 && scrolling(table(["", ...order.map((at) => before.columns[at])], shown, "sample")),
  ];
}

function alarmView(test, { status, lag, failures, failing_rows }) {
  const title = `${test} ${status === "fail" ? "failed" : "warned"} at lag ${lag}${failures ? `, with ${counted(failures, "result")}` : ""}`;
  const rows = failing_rows && table(failing_rows.columns, failing_rows.rows.slice(0, 4).map((row) => row.map(valueText)), "sample");
  return [el("h3", {}, title), rows && scrolling(rows)];
}
