// Every fault, with the suites side by side, and the filters.
const NO_COLUMN = "(whole rows)";

// A search looks at exactly what a row shows, so both come from here.
function rowTexts(fault) {
  return { name: fault.name, title: fault.title, happened: fault.happened, harm: `${fault.harm}.`, damage: damageFigure(fault.damage) };
}

function filteredFaults(finding) {
  // Whole words, in this order, so that "lag 0" does not find a fault of lag 1 and damage 0.93.
  const words = (view.search ?? "").toLowerCase().match(/[\p{L}\p{N}]+(?:[.,]\p{N}+)*/gu) ?? [];
  const phrase = new RegExp(`(?<![\\p{L}\\p{N}]|\\p{N}[.,])${words.map((word) => word.replaceAll(".", "\\.")).join("[^\\p{L}\\p{N}\\n]+")}(?![\\p{L}\\p{N}]|[.,]\\p{N})`, "u");
  const shows = (fault) => !words.length || phrase.test([...Object.values(rowTexts(fault)), ...suites.map(({ name }) => verdictText(fault, name))].join("\n").toLowerCase());
  const fits = (fault) => {
    const values = { input: fault.input, column: fault.column ?? NO_COLUMN, kind: fault.kind, outcome: outcomeOf(fault) };
    return Object.entries(values).every(([filter, value]) => !view[filter] || view[filter] === value);
  };
  const names = finding?.faults ?? results.suggestions?.[view.suggestion - 1]?.catches;
  return (names?.map((name) => faultsByName.get(name)) ?? faults).filter((fault) => fits(fault) && shows(fault));
}

function drawFaults() {
  const finding = suite.findings.find((one) => one.faults.includes(view.finding));
  const shown = filteredFaults(finding);
  const row = (fault) => {
    const { name, title, happened, harm, damage } = rowTexts(fault);
    const what = [faultLink("row", name, title), el("div", {}, happened), el("div", { className: "quiet" }, name)];
    return [what, harm, damage, ...chosenFirst().map((one) => verdictView(fault, one))];
  };
  const header = ["fault", "what came of it", "damage", ...(suites.length > 1 ? chosenFirst().map((name) => `suite ${name}`) : ["outcome"])];
  const narrowed = present([finding?.title, view.suggestion && `what suggestion ${view.suggestion} notices`, view.column, view.kind]).join(", ");
  Object.assign(byId("clear"), { hidden: !Object.keys(NO_FILTERS).some((filter) => view[filter]), textContent: narrowed ? `Only ${narrowed} (clear)` : "Clear" });
  fill("fault-count", `${figure(shown.length)} of ${counted(faults.length, "fault")}`);
  const list = JSON.stringify(Object.keys(NO_FILTERS).map((filter) => view[filter]));
  fill("fault-table", inSteps(list, shown, finding || view.suggestion ? 50 : 15, (some) => table(header, some.map(row))));
}
