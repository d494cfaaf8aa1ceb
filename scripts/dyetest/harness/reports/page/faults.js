// The lag table, with the suites side by side.
let cellFaults = null;

function showOnly(place, faults) {
  cellFaults = faults;
  Object.assign(byId("cell-filter"), { hidden: !faults, textContent: `Only ${place} (clear)` });
  byId("search").value = byId("outcome").value = "";
  drawFaults();
  byId("faults").focus();
  byId("faults").scrollIntoView();
}

function drawFaults() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const outcome = byId("outcome").value;
  const text = (fault) => [fault.name, fault.input, fault.kind, fault.story, ...Object.keys(fault.alarms)].join(" ").toLowerCase();
  const faults = (cellFaults ?? results.faults).filter(
    (fault) => (!outcome || fault.outcome === outcome) && words.every((word) => text(fault).includes(word)),
  );
  const row = (fault) => [
    el("td", {}, faultLink(fault.name), el("div", { className: "quiet" }, fault.story)),
    fault.rows.toLocaleString("en"),
    fault.served.replace("_", " "),
    ...suiteNames.map((suite) => verdictText(fault, suite)),
  ];
  byId("fault-count").textContent = `${faults.length.toLocaleString("en")} of ${counted(results.faults.length, "fault")}`;
  fill("fault-table", inSteps(faults, 15, (some) => table(["fault", "rows", "served", ...suiteNames], some.map(row))));
}
