// The address holds what is shown (`view`), so that it can be sent. The history holds where the reader was (`place`).
const NO_FILTERS = { finding: "", suggestion: "", input: "", column: "", kind: "", outcome: "", search: "" };
let view, place, suite;

const verdictOf = (fault) => fault.suites[suite.name];
// As the counts beside the score have it.
const outcomeOf = (fault) => (fault.waived ? "waived" : verdictOf(fault).outcome);
const addressOf = (changes) => `#${new URLSearchParams(Object.entries({ ...view, ...changes }).filter(([, value]) => value))}`;

function readAddress() {
  view = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  place = history.state ?? { shown: {}, open: {} };
  suite = suites.find(({ name }) => name === view.suite) ?? suites[0];
}

function rememberPlace() {
  history.replaceState(Object.assign(place, { scroll: scrollY, focus: document.activeElement.id }), "");
}

// Changes the view, and leaves the reader where they are.
function change(changes, isNewStep = true) {
  rememberPlace();
  history[isNewStep ? "pushState" : "replaceState"]({ ...place, cameFromList: !view.fault }, "", addressOf(changes));
  readAddress();
  drawPage();
}

function goToSection() {
  const section = byId(view.fault ? "fault" : view.at);
  section?.focus({ preventScroll: true });
  if (section && !view.fault) section.scrollIntoView();
  else scrollTo(0, 0);
}

// After a load, Back or Forward.
function restore() {
  readAddress();
  drawPage();
  if (place.scroll === undefined) return goToSection();
  byId(place.focus || "main")?.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
}

// Its id lets Back put the focus on it again.
function link(id, changes, ...label) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    event.currentTarget.focus({ preventScroll: true });
    follow(changes);
  };
  return el("a", { id, href: addressOf(changes), onclick }, label);
}

function follow(changes) {
  change(changes);
  goToSection();
  rememberPlace();
}

const onlyFaults = (filters) => ({ ...NO_FILTERS, ...filters, fault: "", at: "faults" });
const faultLink = (from, name, label = name) => link(`${from}:${name}`, { fault: name }, label);
