// Inputs and columns against kinds of fault. A large project shows one row an input, until one is chosen.
const MOST_GRID_ROWS = 45;
const WORST_FIRST = ["missed", "unknown", "timeout", "waived", "warned", "caught", "crashed"];

function groupedBy(items, key) {
  const groups = new Map();
  for (const item of items) groups.has(key(item)) ? groups.get(key(item)).push(item) : groups.set(key(item), [item]);
  return new Map([...groups].sort(([a], [b]) => a.localeCompare(b)));
}

function drawGrid() {
  const shown = faults.filter((fault) => !view.input || fault.input === view.input);
  const kinds = [...groupedBy(shown, (fault) => `${fault.dimension} ${fault.kind}`).values()].map(([fault]) => fault.kind);
  const inDetail = view.input || new Set(shown.map((fault) => `${fault.input}.${fault.column}`)).size <= MOST_GRID_ROWS;
  const row = (label, className, filters, some) =>
    el("tr", {}, el("th", { scope: "row", className }, label), kinds.map((kind) => gridCell({ ...filters, kind }, some.filter((fault) => fault.kind === kind))));
  const rows = [...groupedBy(shown, (fault) => fault.input)].flatMap(([input, some]) => {
    if (!inDetail) return row(input, "input", { input }, some);
    const columns = [...groupedBy(some.filter((fault) => fault.column), (fault) => fault.column)];
    const whole = row(input, "input", { input, column: NO_COLUMN }, some.filter((fault) => !fault.column));
    return [whole, ...columns.map(([column, few]) => row(column, "column", { input, column }, few))];
  });
  const head = el("tr", {}, el("td"), kinds.map((kind) => el("th", { scope: "col" }, kind)));
  fill("grid", el("table", { onkeydown: moveInGrid }, el("thead", {}, head), el("tbody", {}, rows)));
  byId("grid").querySelector("button")?.setAttribute("tabindex", 0);
}

function gridCell(filters, some) {
  if (!some.length) return el("td");
  const count = (...outcomes) => some.filter((fault) => outcomes.includes(outcomeOf(fault))).length;
  const [missed, noticed] = [count("missed"), count("caught", "warned")];
  const className = WORST_FIRST.find((outcome) => count(outcome)) ?? "inert";
  const cell = `${filters.input}${some[0].column && filters.column ? `.${filters.column}` : ""}, ${filters.kind}`;
  const title = `${cell}: ${missed} missed and ${noticed} noticed of ${some.length}`;
  const properties = { id: `cell:${cell}`, className, title, ariaLabel: title, tabIndex: -1, onclick: () => follow(onlyFaults(filters)) };
  return el("td", {}, el("button", properties, OUTCOMES[className].sign + (missed || "")));
}

// The grid is one tab stop, however many cells it has.
function moveInGrid(event) {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  const cell = event.target.closest("td");
  if (!step || !cell) return;
  event.preventDefault();
  const buttons = [...event.currentTarget.querySelectorAll("button")];
  const column = (button) => Math.abs(button.parentElement.cellIndex - cell.cellIndex);
  const nextRow = event.currentTarget.rows;
  let next = step[1] && buttons[buttons.indexOf(event.target) + step[1]];
  for (let at = cell.parentElement.rowIndex + step[0]; step[0] && !next && nextRow[at]; at += step[0]) {
    next = [...nextRow[at].querySelectorAll("button")].sort((a, b) => column(a) - column(b))[0];
  }
  if (!next) return;
  event.target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}
