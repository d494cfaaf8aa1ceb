// The pipeline as a layered graph, stained by one fault.
const NODE = { height: 40, row: 50, gap: 34, letter: 7.3 };
const inputOf = new Map(results.inputs.flatMap((input) => input.aliases.map((alias) => [alias, input.name])));
const nodeName = (name) => inputOf.get(name) ?? name;

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

// The whole pipeline, or only what is downstream of the entry. A fault that cascades changes other models too.
// Models are listed parents first.
function graphNodes(entry, stained) {
  const nodes = new Map((entry ? [entry] : results.inputs.map((input) => input.name)).map((name) => [name, { name, parents: [] }]));
  for (const model of results.models) {
    const parents = [...new Set(model.parents.map(nodeName))].filter((name) => nodes.has(name) && name !== model.name);
    if (!entry || parents.length || stained.has(model.name)) nodes.set(model.name, { name: model.name, parents, served: model.served });
  }
  return nodes;
}

function layOut(nodes) {
  const layers = [];
  const depth = (node) => (node.layer ??= 1 + Math.max(-1, ...node.parents.map((name) => depth(nodes.get(name)))));
  for (const node of nodes.values()) (layers[depth(node)] ??= []).push(node);
  let x = 4;
  for (const layer of layers) {
    // Near its parents, which keeps most edges from crossing.
    const wish = (node) => node.parents.reduce((sum, name) => sum + nodes.get(name).y, 0) / (node.parents.length || 1);
    const width = 32 + NODE.letter * Math.max(15, ...layer.map((node) => Math.min(node.name.length, 44)));
    layer.sort((a, b) => wish(a) - wish(b)).forEach((node, row) => Object.assign(node, { x, width, y: 4 + row * NODE.row }));
    x += width + NODE.gap;
  }
  return { width: x - NODE.gap + 4, height: 18 + NODE.row * Math.max(0, ...layers.map((layer) => layer.length)) };
}

function edgePath(from, to) {
  const [x1, y1, x2, y2] = [from.x + from.width, from.y + NODE.height / 2, to.x, to.y + NODE.height / 2];
  const bend = (xa, ya, xb, yb) => `C${(xa + xb) / 2},${ya} ${(xa + xb) / 2},${yb} ${xb},${yb}`;
  if (to.layer - from.layer === 1) return `M${x1},${y1} ${bend(x1, y1, x2, y2)}`;
  // An edge that skips a layer runs between the rows, so that it passes behind no box.
  const lane = from.y + (NODE.height + NODE.row) / 2;
  return `M${x1},${y1} ${bend(x1, y1, x1 + NODE.gap, lane)} H${x2 - NODE.gap} ${bend(x2 - NODE.gap, lane, x2, y2)}`;
}

function nodeState(fault, name, entry) {
  if (Object.hasOwn(fault.errors, name)) return { sign: "⚡ ", state: "error", look: "broken" };
  if (name === entry) return { sign: "▼ ", state: "entered here", look: "stained" };
  if (fault.unbuilt.includes(name)) return { sign: "✗ ", state: "not built", look: "broken" };
  return fault.changed.includes(name) ? { sign: "● ", state: "changed", look: "stained" } : {};
}

function drawGraph(fault) {
  const entry = nodeName(fault.input);
  const stained = new Set([entry, ...fault.changed]);
  const nodes = graphNodes(view.graph ? null : entry, stained);
  const size = layOut(nodes);
  const alarms = alarmsOf(fault);
  const box = (node) => {
    const fired = alarms.filter(([, alarm]) => alarm.reads.map(nodeName).includes(node.name)).map(([name]) => name);
    const { sign = "", state = "", look = "" } = nodeState(fault, node.name, entry);
    const note = fired.length ? `✓ ${listed(fired, 1)}` : [state, node.served && "served"].filter(Boolean).join(", ");
    const fit = (text) => (text.length * NODE.letter > node.width - 12 ? `${text.slice(0, (node.width - 22) / NODE.letter)}…` : text);
    return svg(
      "g",
      { class: `${look} ${node.served ? "served" : ""}`, transform: `translate(${node.x},${node.y})` },
      svg("title", {}, [node.name, state, ...fired.map((name) => `fired: ${name}`)].filter(Boolean).join("\n")),
      svg("rect", { width: node.width, height: NODE.height, rx: 5 }),
      svg("text", { x: 8, y: 16, class: "name" }, fit(sign + node.name)),
      svg("text", { x: 8, y: 32, class: fired.length ? "noticed" : "" }, fit(note)),
    );
  };
  const edges = [...nodes.values()].flatMap((node) =>
    node.parents.map((name) => svg("path", { d: edgePath(nodes.get(name), node), class: stained.has(name) && stained.has(node.name) ? "stained" : "" })),
  );
  // The fault's path is drawn last, so that no other edge crosses it out.
  edges.sort((a, b) => a.classList.length - b.classList.length);
  // A graph that is a little too wide is shrunk. One that is far too wide scrolls.
  const scale = Math.max(0.85, Math.min(1, byId("graph").clientWidth / size.width));
  const frame = { viewBox: `0 0 ${size.width} ${size.height}`, width: Math.floor(size.width * scale), role: "img" };
  fill("graph", svg("svg", { ...frame, "aria-label": `The fault entered at ${entry}. ${fault.harm}.` }, edges, [...nodes.values()].map(box)));
  const start = nodes.get(entry);
  byId("graph").scrollTo(start ? start.x * scale - 20 : 0, start ? start.y * scale - 60 : 0);
}
