// The evidence: sample rows before and after, those that a test returned, and the figures that moved.
const valueText = (value) => (value === null ? el("em", {}, "NULL") : value === "" || value !== value.trim() ? `"${value}"` : value);

function differenceView(node, { rows_lost, rows_added, before, after, paired, retyped }, names = {}) {
  const differs = (row, column) => row < paired && before.rows[row][column] !== after.rows[row][column];
  // In a wide table, what changed would be out of sight. The first column stays, as it tends to name the row.
  const leads = (column) => column === 0 || before.rows.some((_, row) => differs(row, column));
  const order = before.columns.map((_, column) => column);
  if (order.length > 7) order.sort((a, b) => leads(b) - leads(a));
  const line = (label, side, row) => [
    el("td", { className: label }, names[label] ?? label),
    ...order.map((column) => el("td", { className: differs(row, column) ? "differs" : "" }, valueText(side.rows[row][column]))),
  ];
  const unpaired = (label, side) => side.rows.map((_, row) => line(label, side, row)).slice(paired);
  const pairs = before.rows.slice(0, paired).flatMap((_, row) => [line("before", before, row), line("after", after, row)]);
  const lines = [...pairs, ...unpaired("lost", before), ...unpaired("added", after)];
  return [
    el("h3", {}, `Sample rows of ${node}`),
    quiet(`The whole of it lost ${counted(rows_lost, "row")} and gained ${figure(rows_added)}. A changed row counts as both.`),
    Object.entries(retyped).map(([column, types]) => el("p", {}, `${column} went from ${types}.`)),
    lines.length > 0 && table(["", ...order.map((column) => before.columns[column])], lines, "sample"),
    [before, after].some((side) => side.rows.flat().some((value) => value?.includes("\u2039"))) &&
      quiet("Names and keys have stand-ins, and untouched columns are left out. A run with --samples shows the real rows."),
  ];
}

function alarmView(test, { status, lag, failures, failing_rows }) {
  const title = `${test} ${status === "fail" ? "failed" : "warned"} at lag ${lag}${failures ? `, with ${counted(failures, "result")}` : ""}`;
  return [el("h3", {}, title), failing_rows && table(failing_rows.columns, failing_rows.rows.slice(0, 4).map((row) => row.map(valueText)), "sample")];
}

const MEASURES = { rows: () => "number of rows", sum: (column) => `total ${column}`, mean: (column) => `average ${column}`, nulls: (column) => `NULLs in ${column}`, changed_values: (column) => `changed values of ${column}` };

function impactTable(impacts) {
  const hasTotals = impacts.some(({ before }) => before !== null);
  const row = ({ model, column, measure, before, after, change, damage }) => [
    model,
    MEASURES[measure](column),
    ...(hasTotals ? [measure === "changed_values" ? null : before, after].map((value) => (value === null ? "–" : figure(value))) : []),
    change === null ? "–" : ["rows", "sum", "mean"].includes(measure) ? percent(change) : `${percent(change, "auto")} of rows`,
    damageFigure(damage),
  ];
  return table(["model", "figure", ...(hasTotals ? ["before", "after"] : []), "change", "damage"], impacts.map(row), "figures");
}
