// One fault: what it did to the served models, what the tests said, and where it went.
const alarmsOf = (fault) => Object.entries(fault.alarms).filter(([test]) => verdictOf(fault).fired.includes(test));
const verdictText = (fault, name) => `${OUTCOMES[fault.suites[name].outcome].sign} ${fault.verdicts[name]}`;
const verdictView = (fault, name) => el("span", { className: fault.suites[name].outcome }, verdictText(fault, name));
const changeView = (fault) => Boolean(fault.change) && [" ", el("span", { className: "change" }, percent(fault.change))];
const chosenFirst = () => [suite, ...suites.filter((other) => other !== suite)].map(({ name }) => name);

function drawFault(fault) {
  const { doubt, left_out } = verdictOf(fault);
  const verdict = (name) =>
    el("p", {}, suites.length > 1 && `Suite ${name}: `, verdictView(fault, name), el("span", { className: "quiet" }, ` (${OUTCOMES[fault.suites[name].outcome].means})`));
  fill(
    "fault-title",
    quiet(`${fault.title} · ${fault.name} · damage ${damageFigure(fault.damage)}`),
    el("h2", { className: "harm" }, `${fault.harm}.`, changeView(fault)),
    el("p", {}, fault.happened),
    chosenFirst().map(verdict),
    chosenFirst().filter((name) => fault.suites[name].routing).map((name) => el("p", {}, `${name}: ${routingText(fault, name)}`)),
    present([doubt, fault.note, fault.waived && `It is waived: ${fault.waived}`]).map((line) => el("p", {}, line)),
    outcomeOf(fault) === "missed" && el("div", { className: "next-steps" }, remedy([fault.name]), waiverView(`own-waiver:${fault.name}`, fault.waiver)),
    left_out.length > 0 && el("p", {}, `These were left out, and might have shown it: ${listed(left_out)}.`),
    Object.entries(fault.errors).slice(0, 5).map(([node, message]) => [el("h3", {}, `${node} raised an error`), el("pre", {}, message)]),
  );
  fill(
    "fault-detail",
    fault.impact.length > 0 && el("div", { id: "impact" }, el("h3", {}, "What it did to the served models"), inSteps(`impact:${fault.name}`, fault.impact, 6, impactTable)),
    sampledNodes(fault).map((node) => differenceView(node, fault.differences[node])),
    verdictOf(fault).outcome === "missed" && !sampledNodes(fault).length && quiet("No sample rows were kept for this fault."),
    alarmsOf(fault).slice(0, 8).map(([test, alarm]) => alarmView(test, alarm)),
  );
  drawGraph(fault);
  fill("fault-command", fault.command);
}

// The model that it harmed most, and the input.
function sampledNodes(fault) {
  const sampled = Object.keys(fault.differences);
  const model = [fault.impact[0]?.model, fault.furthest, sampled.at(-1)].find((name) => sampled.includes(name));
  return [...new Set([model, fault.input])].filter((name) => sampled.includes(name));
}

function routingText(fault, name) {
  const { recipient, distance, authority, access, owner } = fault.suites[name].routing;
  const repair = fault.definition.repair_at;
  if (recipient === null) return `Nobody hears of it. The repair is at ${repair}.`;
  const way = distance === null ? "not connected to" : `${counted(distance, "hop")} from`;
  const answer = (value) => (value === null ? "unknown" : value ? "yes" : "no");
  return `Goes to ${recipient}, ${way} the repair at ${repair}. Owns it: ${answer(authority)}${owner && !authority ? `, ${owner} does` : ""}. Can read it: ${answer(access)}.`;
}
