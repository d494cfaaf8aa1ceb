// Building the page. Strings only ever become text nodes, so a project's names can't become markup.
const results = JSON.parse(document.getElementById("results").textContent);
const suiteNames = Object.keys(results.suites);
const faultsByName = new Map(results.faults.map((fault) => [fault.name, fault]));
const SIGNS = { caught: "✓", warned: "△", missed: "✗", crashed: "⚡", inert: "○", not_injected: "–", timeout: "…", unknown: "?" };

const byId = (id) => document.getElementById(id);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const outcomeText = (outcome) => `${SIGNS[outcome]} ${outcome.replace("_", " ")}`;
const present = (children) => children.flat().filter((child) => child !== null && child !== undefined && child !== false);
const fill = (id, ...children) => byId(id).replaceChildren(...present(children));

function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...present(children));
  return element;
}

function scoreText({ detected, scored }) {
  return scored ? (Math.floor((detected * 100) / scored) / 100).toFixed(2) : "–";
}

function listed(names, most = 5) {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

function table(header, rows, className = "") {
  const head = el("tr", {}, header.map((name) => el("th", { scope: "col" }, name)));
  const body = rows.map((cells) => el("tr", {}, cells.map((cell) => (cell?.tagName === "TD" ? cell : el("td", {}, cell)))));
  return el("table", { className }, el("thead", {}, head), el("tbody", {}, body));
}

// Shows `step` items, and more on request, so that thousands cost nothing until they are wanted.
function inSteps(items, step, draw) {
  const shown = el("div", { className: "shown" });
  const more = el("button", { className: "more" });
  let count = 0;
  more.onclick = () => {
    count += count ? Math.max(step, 25) : step;
    shown.replaceChildren(draw(items.slice(0, count)));
    more.textContent = `Show more (${items.length - count} left)`;
    more.hidden = count >= items.length;
  };
  more.onclick();
  return [shown, more];
}

function faultLink(name, label = name) {
  return el("button", { className: "link", onclick: () => chooseFault(name, true) }, label);
}

function damageText(fault) {
  if (!fault.furthest) return fault.served === "changed" ? "changed the served input itself" : "changed no model";
  return fault.served === "changed" ? `reached ${fault.furthest}, which is served` : `got as far as ${fault.furthest}`;
}
