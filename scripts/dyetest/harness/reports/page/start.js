// Draws the view that the address names, and wires the controls.
const SECTIONS = { findings: "Findings", faults: "All faults", coverage: "Grid", audit: "Tests", suggestions: "Suggestions", caveats: "Left out", words: "Words" };

function drawChoice(id, values, chosen) {
  const offered = new Set([...values.sort(), chosen ?? ""].filter(Boolean));
  fill(id, new Option("all", ""), [...offered].map((value) => new Option(value, value, false, value === chosen)));
}

function drawPage() {
  const fault = faultsByName.get(view.fault);
  byId("not-here").hidden = Boolean(fault || !view.fault);
  if (!fault) delete view.fault;
  document.title = present([`dyetest: ${results.project}`, view.fault]).join(", ");
  fill("sections", Object.entries(SECTIONS).map(([at, label]) => link(`to:${at}`, { at, fault: "" }, label)));
  byId("suite").value = suite?.name;
  byId("whole-graph").checked = Boolean(view.graph);
  byId("overview").hidden = Boolean(fault);
  byId("fault").hidden = !fault;
  if (fault) return drawFault(fault);
  if (byId("search").value !== (view.search ?? "")) byId("search").value = view.search ?? "";
  drawChoice("input", faults.map((one) => one.input), view.input);
  drawChoice("outcome", faults.map(outcomeOf), view.outcome);
  for (const draw of [drawAlerts, drawSuggestions, drawCaveats]) draw();
  if (suite) for (const draw of [drawScores, drawFindings, drawFaults, drawGrid, drawDimensions, drawAudit]) draw();
}

fill("project", results.project);
fill("suite", suites.map(({ name, outcomes }) => new Option(`${name} (${figure(outcomes.missed ?? 0)} missed)`, name)));
byId("suite-choice").hidden = suites.length < 2;
byId("suite").onchange = ({ target }) => change({ suite: target.value, finding: "", at: "" });
byId("input").onchange = ({ target }) => change({ input: target.value, finding: "", column: "", kind: "", at: "faults" });
byId("outcome").onchange = ({ target }) => change({ outcome: target.value, at: "faults" });
// One search is one step back, however many letters it has.
byId("search").oninput = ({ target }) => change({ search: target.value, at: "faults" }, !view.search);
byId("clear").onclick = () => follow(onlyFaults({}));
byId("whole-graph").onchange = ({ target }) => {
  history.replaceState(place, "", addressOf({ graph: target.checked && "whole" }));
  readAddress();
  drawPage();
};
byId("back").onclick = () => (place.cameFromList ? history.back() : follow({ fault: "" }));

history.scrollRestoration = "manual";
addEventListener("popstate", restore);
addEventListener("scrollend", rememberPlace);
restore();
