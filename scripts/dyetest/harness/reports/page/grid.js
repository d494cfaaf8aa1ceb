// Inputs and columns against kinds of fault. A large project shows one row an input, until one is chosen.
const MOST_GRID_ROWS = 45;

function groupedBy(items, key) {
  const groups = new Map();
  for (const item of items) groups.has(key(item)) ? groups.get(key(item)).push(item) : groups.set(key(item), [item]);
  return new Map([...groups].sort(([a], [b]) => a.localeCompare(b)));
}

function drawGrid() {
  const only = byId("grid-input").value;
  const faults = results.faults.filter((fault) => !only || fault.input === only);
  const kinds = [...groupedBy(faults, (fault) => `${fault.dimension} ${fault.kind}`).values()].map(([fault]) => fault.kind);
  const inDetail = only || new Set(faults.map((fault) => `${fault.input}.${fault.column}`)).size <= MOST_GRID_ROWS;
  const row = (label, className, place, some) =>
    el("tr", {}, el("th", { scope: "row", className }, label), kinds.map((kind) => gridCell(`${place}, ${kind}`, some.filter((fault) => fault.kind === kind))));
  const rows = [...groupedBy(faults, (fault) => fault.input)].flatMap(([input, some]) => {
    if (!inDetail) return row(input, "input", input, some);
    const columns = [...groupedBy(some.filter((fault) => fault.column), (fault) => fault.column)];
    const whole = row(input, "input", input, some.filter((fault) => !fault.column));
    return [whole, ...columns.map(([column, few]) => row(column, "column", `${input}.${column}`, few))];
  });
  const head = el("tr", {}, el("td"), kinds.map((kind) => el("th", { scope: "col" }, kind)));
  fill("grid", el("table", { onkeydown: moveInGrid }, el("thead", {}, head), el("tbody", {}, rows)));
  byId("grid").querySelector("button")?.setAttribute("tabindex", 0);
}

function gridCell(place, faults) {
  if (!faults.length) return el("td");
  const count = (...outcomes) => faults.filter((fault) => outcomes.includes(fault.outcome)).length;
  const [missed, noticed] = [count("missed"), count("caught", "warned")];
  const className = missed ? "missed" : noticed ? "caught" : count("crashed") ? "crashed" : "inert";
  const title = `${place}: ${missed} missed and ${noticed} noticed of ${faults.length}`;
  const properties = { className, title, ariaLabel: title, tabIndex: -1, onclick: () => showOnly(place, faults) };
  return el("td", {}, el("button", properties, SIGNS[className] + (missed || "")));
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
