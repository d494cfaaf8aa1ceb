// Draws every section, and wires the controls.
const options = (label, values) => [new Option(label, ""), ...[...new Set(values)].sort().map((value) => new Option(value, value))];

document.title = `dyetest: ${results.project}`;
byId("project").textContent = results.project;
fill("grid-input", options("all", results.faults.map((fault) => fault.input)));
fill("outcome", options("all", results.faults.map((fault) => fault.outcome)));
byId("grid-input").onchange = drawGrid;
byId("search").oninput = byId("outcome").onchange = drawFaults;
byId("cell-filter").onclick = () => showOnly("", null);
byId("whole-graph").onchange = () => drawGraph(chosenFault);

drawScores();
drawFindings();
chooseFault(results.findings[0]?.faults[0] ?? results.faults[0]?.name, false);
drawGrid();
drawFaults();
drawAudit();
drawSuggestions();
drawCaveats();
