// The page of `dyetest incremental`: each finding with its loads and rows, and then the other models.
const models = results.incremental.map((model, at) => ({ ...model, ...wording.incremental[at] }));
const SIDES = { before: "full refresh", after: "loaded", lost: "missing", added: "too many" };

function findingView(model) {
  return el(
    "section",
    { className: "model" },
    el("h2", { className: "harm" }, `${model.model} ${model.outcome}`, model.waived && " (waived)"),
    el("p", {}, el("code", {}, model.place), ` ${model.cause}`),
    el("p", {}, model.rows),
    el("h3", {}, "The loads that show it"),
    el("ol", {}, model.loads.map((load, at) => el("li", {}, `${at ? "An incremental run on" : "A build from"} ${load}`))),
    model.impact.length > 0 && [el("h3", {}, "The served models, after a full refresh and after the loads"), impactTable(model.impact.slice(0, 6))],
    model.difference && differenceView(model.model, model.difference, SIDES),
    Object.entries(model.alarms).slice(0, 4).map(([test, alarm]) => alarmView(test, alarm)),
    !model.waived && [quiet("To live with it, put this under waivers: in dyetest.yml, with your reason."), copyable(model.waiver)],
  );
}

const textsOf = (outcome) => models.filter((model) => model.outcome === outcome).map(({ text }) => text);

document.title = `dyetest: ${results.project}`;
fill("project", results.project);
fill("about", "dyetest cut a copy of this project's inputs into loads, ran the incremental models on one after another, and compared each with a full refresh. No real data was changed.");
fill(
  "main",
  el("section", { className: results.failed_gates.length ? "alert" : "" }, el("h2", {}, wording.headline), results.gates.length > 0 && el("p", {}, `${results.gates[0]} is ${results.failed_gates.length ? "not met" : "met"}.`)),
  models.filter(({ cause }) => cause).map(findingView),
  listView("Not judged", textsOf("unknown")),
  listView("No difference", textsOf("same")),
  listView("Waivers", wording.waivers),
  listView("Left out", results.left_out.map(({ what, name, reason }) => `${what} ${name}: ${reason}`)),
);
