// Building the page. Strings only ever become text nodes, so a project's names can't become markup.
const { results, wording } = JSON.parse(document.getElementById("results").textContent);
const faults = results.faults.map((fault, at) => ({ ...fault, ...wording.faults[at] }));
const suites = wording.suites.map((suite) => ({ ...results.suites[suite.name], ...suite }));
const faultsByName = new Map(faults.map((fault) => [fault.name, fault]));
const OUTCOMES = {
  caught: { sign: "✓", means: "a test failed" },
  warned: { sign: "△", means: "tests only warned" },
  missed: { sign: "✗", means: "no test noticed" },
  unknown: { sign: "?", means: "dyetest can't tell" },
  crashed: { sign: "⚡", means: "dbt raised an error, so it is not scored" },
  timeout: { sign: "…", means: "it ran out of time" },
  inert: { sign: "○", means: "no model changed" },
  not_injected: { sign: "–", means: "the input did not change" },
  waived: { sign: "~", means: "accepted in dyetest.yml" },
};

const byId = (id) => document.getElementById(id);
const figure = (number) => number.toLocaleString("en", Math.abs(number) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 });
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share, signDisplay = "exceptZero") =>
  share.toLocaleString("en", { style: "percent", signDisplay, ...(Math.abs(share) < 0.1 && { maximumSignificantDigits: 2 }) });
const damageFigure = (damage) => damage?.toFixed(2) ?? "not known";
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
const fill = (id, ...children) => byId(id).replaceChildren(...present(children));

function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...present(children));
  return element;
}

const quiet = (...children) => el("p", { className: "quiet" }, children);
const bullets = (lines) => el("ul", {}, lines.map((line) => el("li", {}, line)));
const listView = (title, lines) => lines.length > 0 && el("section", {}, el("h2", {}, title), bullets(lines));
const separated = (items, separator) => items.map((item, at) => [at > 0 && separator, item]);

function listed(names, most = 5) {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

// A table that is too wide scrolls in its own box.
function table(header, rows, className = "") {
  const head = el("tr", {}, header.map((name) => el("th", { scope: "col" }, name)));
  const body = rows.map((cells) => el("tr", {}, cells.map((cell) => (cell?.tagName === "TD" ? cell : el("td", {}, cell)))));
  // On a phone each cell stands under its column's name.
  for (const row of body) header.forEach((name, at) => row.cells[at]?.setAttribute("data-name", name));
  return el("div", { className: "scrolls" }, el("table", { className }, el("thead", {}, head), el("tbody", {}, body)));
}

// Shows `step` items, and more on request, so that thousands cost nothing until they are wanted.
function inSteps(id, items, step, draw) {
  const [shown, more] = [el("div"), el("button", { className: "more" })];
  const show = (count) => {
    shown.replaceChildren(draw(items.slice(0, count)));
    Object.assign(more, { hidden: count >= items.length, textContent: `Show more (${figure(items.length - count)} left)` });
  };
  more.onclick = () => {
    const before = place.shown[id] ?? step;
    show((place.shown[id] = before + 25));
    const first = shown.querySelectorAll(":scope > * > li, tbody > tr")[before];
    (first.querySelector("a") ?? Object.assign(first, { tabIndex: -1 })).focus();
    rememberPlace();
  };
  show(place.shown[id] ?? step);
  return [shown, more];
}

// A part that is folded away, and stays open once the reader has opened it.
function folded(id, summary, ...children) {
  const details = el("details", { id, open: Boolean(place.open[id]) }, el("summary", {}, summary), children);
  details.ontoggle = () => details.isConnected && (place.open[id] = details.open);
  return details;
}

function copyable(text) {
  const code = el("pre", { tabIndex: 0 }, text);
  const button = el("button", {}, "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected: press Ctrl-C";
  };
  return el("div", { className: "copyable" }, code, button);
}

// Where a suggestion goes, and exactly what to put there.
function pastesView({ pastes, file, yaml }) {
  const where = ({ file, is_new, after_line, replaced }) =>
    is_new
      ? ["Save this as ", el("code", {}, file), ":"]
      : ["In ", el("code", {}, file), replaced ? `, put this in the place of lines ${after_line + 1} to ${after_line + replaced}` : `, put this below line ${after_line}`, ", with its indents:"];
  // The results of release 0.1.0 have only the YAML.
  if (!pastes.length) return [el("p", {}, "Merge this into ", el("code", {}, file ?? "the input's YAML"), ":"), copyable(yaml)];
  return pastes.map((paste) => el("div", { className: "paste" }, el("p", {}, where(paste)), copyable(paste.text)));
}

const TO_ADD_ALL = "To add one, copy it as it says. To add several, run the same command with --write, as each copy is for your files as they are now.";
