"""What a run covers: its inputs, the nodes it builds, its suites and the served models."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Protocol

from dyetest.common.errors import ConfigError, unknown
from dyetest.common.sql import Relation
from dyetest.dbt.graph import Node, Project
from dyetest.harness.model.config import ALL_TESTS, Config, Fault
from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.model.frozen import as_draft


class Selector(Protocol):
    def resolve(self, text: str, may_be_empty: bool = False) -> set[str]: ...
    def by_default(self) -> set[str] | None: ...
    def is_a_name(self, text: str) -> bool: ...

    def read_by_removed_tests(self) -> set[str]: ...


@dataclass(frozen=True)
class Input:
    name: str
    ids: frozenset[str]
    """A seed and a source can be one table."""
    relation: Relation


@dataclass
class Selected:
    """The config's and the command's selectors as node ids."""

    suites: dict[str, set[str] | None]
    """None stands for every test."""
    ignored: set[str]
    served: dict[str, set[str] | None]
    """What each entry of `served` selects. None for a plain name."""
    part: set[str] | None
    whole_reach: bool
    """Whether to build all that the part's inputs reach, so that verdicts equal those of a full run."""


@dataclass(frozen=True)
class Scope:
    inputs: Mapping[str, Input]
    aliases: Mapping[str, str]
    """Each name that a user may give an input, to its name here."""
    nodes: Set[str]
    suites: Mapping[str, Set[str]]
    served: Set[str]
    left_out: Sequence[LeftOut]
    feeds_served: Set[str]
    """The selected nodes that reach a served model, whether or not they can be built."""
    bystanders: Set[str]
    """With --select, the other inputs that are built. They get no faults, but a fault may take their rows along."""
    selected: Set[str]
    """The nodes that --select names, or all."""
    set_aside: Set[str]
    """The nodes that `ignore` names, and those that can't be built without them."""
    seeds_and_sources: Mapping[str, Input]
    """Those that are inputs if a model reads them, which may only show once it has run."""

    def draft(self) -> "DraftScope":
        return DraftScope(**as_draft(self))


@dataclass(frozen=True)
class DraftScope(Scope):
    inputs: dict[str, Input] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    nodes: set[str] = field(default_factory=set)
    suites: dict[str, Set[str]] = field(default_factory=dict)
    served: set[str] = field(default_factory=set)
    left_out: list[LeftOut] = field(default_factory=list)
    feeds_served: set[str] = field(default_factory=set)
    bystanders: set[str] = field(default_factory=set)
    selected: set[str] = field(default_factory=set)
    set_aside: set[str] = field(default_factory=set)
    seeds_and_sources: dict[str, Input] = field(default_factory=dict)

    def leave_out(self, project: Project, ids: set[str], reason: str) -> None:
        """Takes the nodes out, with all that is below them."""
        for node in project.in_order(ids & self.nodes):
            gone = (project.below([node.id]) & self.nodes) | {node.id}
            read = {parent for one in gone for parent in project.nodes[one].parents} - gone
            entry = LeftOut(name=node.name, what=node.kind, reason=reason, reads=project.names(read))
            entry.below = project.names((gone - {node.id}) & project.of_kind("model"))
            entry.tests = project.names(gone & project.of_kind("test"))
            self.left_out.append(entry)
        self.nodes.difference_update(ids | project.below(ids))

    def confine_to(self, names: list[str]) -> None:
        tables = self.inputs.keys() | self.seeds_and_sources.keys()
        known = [alias for alias, name in self.aliases.items() if name in self.inputs]
        for name in (name for name in names if name not in known):
            raise ConfigError("--only-input: " + unknown("input", name, known))
        self.bystanders.update(tables - {self.aliases[name] for name in names})

    def keep_around(self, project: Project, models: set[str]) -> None:
        """Only these, all that reads them, and what it takes to build that."""
        wanted = models | (project.below(models) & self.nodes)
        self.nodes.intersection_update(wanted | project.above(wanted))
        for name in [name for name, found in self.inputs.items() if not found.ids <= self.nodes]:
            del self.inputs[name]

    def keep_for_faults(self, project: Project, nodes: Set[str], read: Set[str], is_wide: bool) -> None:
        """These, what is `read` for them and what they reach, with its tests. Wide, also all that a fault reaches."""
        upstream = project.above({*nodes, *read}).union(nodes, read)
        start = upstream if is_wide else nodes
        wanted = project.below(start).union(start) & self.nodes
        wanted |= project.above(wanted) | upstream
        # As with --select, a test that also reads a seed or a source costs no model.
        models, tests = project.of_kind("model"), project.of_kind("test") & self.nodes
        tests = {
            test for test in tests if project.nodes[test].parents & wanted and project.above([test]) & models <= wanted
        }
        self.nodes.intersection_update(wanted | tests | project.above(tests))
        for name in [name for name, found in self.inputs.items() if not found.ids <= self.nodes]:
            del self.inputs[name]
        tables = self.inputs | self.seeds_and_sources
        self.bystanders.update(name for name, found in tables.items() if not found.ids & upstream)

    def take_in(self, project: Project, read: Set[str]) -> set[str]:
        """Makes inputs of the nodes that models turned out to `read`, and returns all nodes of those inputs."""
        models, upstream = project.of_kind("model") & self.nodes, project.above(self.selected) | self.selected
        settled = self.inputs.keys() | {entry.name for entry in self.left_out if entry.what == "input"}
        taken = set[str]()
        for name, found in self.seeds_and_sources.items():
            if name in settled or not found.ids & read or not (readers := project.below(found.ids) & models):
                continue
            if readers & self.feeds_served:
                self.feeds_served.update(found.ids - self.set_aside)
            if not found.ids & upstream:
                self.bystanders.add(name)
            if self.add_input(project, found):
                taken |= found.ids
        self.nodes.update(taken)
        return taken

    def add_input(self, project: Project, found: Input) -> bool:
        """Whether it can get faults."""
        self.inputs[found.name] = found
        if found.ids & self.set_aside:
            self.drop_input(found.name, "`ignore` sets it aside")
        elif unsafe := next((node.unsafe for node in project.in_order(found.ids) if node.unsafe), None):
            self.drop_input(found.name, unsafe)
        return found.name in self.inputs

    def drop_input(self, name: str, reason: str) -> None:
        is_wanted = bool(self.inputs.pop(name).ids & self.set_aside)
        self.left_out.append(LeftOut(name=name, what="input", reason=reason, is_wanted=is_wanted))


def select(selector: Selector, config: Config, part: list[str], state: bool, whole_reach: bool) -> Selected:
    chosen = {node for text in part for node in selector.resolve(text, may_be_empty=state)} if part else None
    if chosen is not None and any("state:modified" in text for text in part):
        chosen |= selector.read_by_removed_tests()
    suites = {
        name: selector.by_default() if name == ALL_TESTS else selector.resolve(name)
        for name in config.suites or [ALL_TESTS]
    }
    ignored = {node for text in config.ignore for node in selector.resolve(text)}
    served = {text: None if selector.is_a_name(text) else selector.resolve(text) for text in config.served}
    return Selected(suites, ignored, served, chosen, state or whole_reach)


def find_scope(project: Project, config: Config, selected: Selected, wanted: list[str]) -> DraftScope:
    """`wanted` names more inputs, which need not exist any longer."""
    check_repair_places(project, config.faults)
    tests = project.of_kind("test")
    suites = {
        name: {test for test in tests if ids is None or test in ids or test.removeprefix("freshness.") in ids}
        for name, ids in selected.suites.items()
    }
    ignored = selected.ignored & project.of_kind("model", "seed", "test")
    nodes = (set(project.nodes) - tests).union(*suites.values()) - ignored
    scope = DraftScope(nodes=nodes, suites=dict(suites))
    scope.leave_out(
        project,
        {n for n in project.below(ignored) - tests if project.nodes[n].parents & ignored},
        "it reads an ignored model",
    )
    for entry in scope.left_out:
        entry.is_wanted = True
    scope.nodes.difference_update(project.below(ignored))
    scope.set_aside.update(selected.ignored | project.below(ignored))
    served = _served(project, selected.served, scope.nodes) - scope.set_aside
    scope.left_out.extend(
        LeftOut(name=test.name, what="test", reason=test.reason, broken=True, reads=project.names(test.parents))
        for test in project.dropped
    )
    for node in project.in_order(project.of_kind("model", "seed", "test", "function")):
        if node.unsafe:
            scope.leave_out(project, {node.id}, node.unsafe)
    scope.served.update(_served(project, selected.served, scope.nodes))
    _find_inputs(project, config, scope, wanted)
    scope.feeds_served.update((served | project.above(served)) - scope.set_aside)
    scope.selected.update(project.nodes if selected.part is None else selected.part)
    if selected.part is not None:
        _narrow(project, scope, selected.part & project.nodes.keys(), selected.whole_reach)
    return scope


def _served(project: Project, given: dict[str, set[str] | None], nodes: set[str]) -> set[str]:
    stored = {node.name: node.id for node in project.nodes.values() if node.is_stored_model}
    chosen: set[str] = set()
    for text, selected in given.items():
        if text in stored:
            chosen.add(stored[text])
        elif selected is None:
            raise ConfigError("`served`: " + unknown("model", text, stored))
        elif models := selected & set(stored.values()):
            chosen |= models
        else:
            raise ConfigError(f"`served`: '{text}' selects no model. `dbt ls --select` shows what it does select.")
    built = set(stored.values()) & nodes
    leaves = {model for model in built if not project.below([model]) & built}
    semantic = {model for model in built if project.nodes[model].measures is not None}
    marts = {model for model in built if _is_a_mart(project.nodes[model])}
    return chosen or semantic | (project.exposed & built) | leaves | marts


def _is_a_mart(model: Node) -> bool:
    folders = model.declaration.file.split("/")[:-1] if model.declaration else []
    is_named_so = model.name.startswith(("fct_", "fact_", "dim_"))
    return is_named_so or ("marts" in folders and "intermediate" not in folders and not model.name.startswith("int_"))


def _find_inputs(project: Project, config: Config, scope: DraftScope, wanted: list[str]) -> None:
    tables: dict[tuple[str, str, str], list[Node]] = {}
    for node in project.nodes.values():
        if node.relation:
            tables.setdefault(node.relation.key, []).append(node)
    # A source may be the table that a model or a seed builds, with no edge between them.
    project.link(
        (one.id, other.id)
        for same in tables.values()
        for one in same
        for other in same
        if one.kind != "source" == other.kind
    )
    candidates = {}
    for same in tables.values():
        first = min(
            same, key=lambda node: (node.kind != "model", not project.children[node.id] & project.of_kind("model"))
        )
        assert first.relation
        candidates[first.name] = Input(first.name, frozenset(node.id for node in same), first.relation)
        scope.aliases.update({node.name: first.name for node in same})

    named = {_input_name(project, scope, name) for name in [*config.inputs, *(fault.input for fault in config.faults)]}
    named |= {scope.aliases[name] for name in wanted if name in scope.aliases}
    named_ids = {node_id for name in named for node_id in candidates[name].ids}
    above_named = project.above(node_id for node_id in named_ids if project.nodes[node_id].kind == "model")
    models = project.of_kind("model") & scope.nodes
    for name, candidate in candidates.items():
        nodes = project.in_order(set(candidate.ids))
        found = all(node.kind in ("seed", "source") for node in nodes) and not candidate.ids & above_named
        if found:
            scope.seeds_and_sources[name] = candidate
        is_input = name in named or (found and project.below(candidate.ids) & models)
        if is_input and scope.add_input(project, candidate) and not candidate.ids <= scope.nodes:
            scope.drop_input(name, "it is not built")


def _input_name(project: Project, scope: DraftScope, name: str) -> str:
    if name in scope.aliases:
        return scope.aliases[name]
    if any(node.name == name and node.materialized == "ephemeral" for node in project.nodes.values()):
        raise ConfigError(f"The input {name} is an ephemeral model, which has no table to corrupt. Name its parent.")
    raise ConfigError(unknown("input", name, scope.aliases))


def _narrow(project: Project, scope: DraftScope, part: set[str], whole_reach: bool) -> None:
    tests, models = project.of_kind("test"), project.of_kind("model")
    # Selecting a model brings its tests along, but their other parents are no part of the query.
    asked = (part - tests) | {test for test in part & tests if whole_reach or not project.nodes[test].parents & part}
    upstream = asked | project.above(asked)
    scope.feeds_served.intersection_update(upstream)
    others = {name: found for name, found in scope.inputs.items() if not found.ids & upstream}
    for name in others:
        del scope.inputs[name]
    roots = {node_id for found in scope.inputs.values() for node_id in found.ids}
    if whole_reach or not upstream & models:
        asked = (roots | project.below(roots)) & scope.nodes
    needed = asked | project.above(asked)
    checks = {test for test in tests & scope.nodes if project.nodes[test].parents & needed}
    # A test that also reads a seed or a source costs no model, and leaving it out would turn a catch into a miss.
    checks = {test for test in checks if project.above([test]) & models <= needed or test in part}
    scope.nodes.intersection_update(needed | checks | project.above(checks))
    scope.bystanders.update({name for name, found in others.items() if found.ids <= scope.nodes})
    scope.inputs.update({name: found for name, found in others.items() if name in scope.bystanders})


def places(project: Project) -> dict[str, Node]:
    """What `repair_at` can name."""
    return {node.name: node for node in project.in_order(project.of_kind("model", "seed", "source"))}


def check_repair_places(project: Project, faults: Iterable[Fault]) -> None:
    known = places(project)
    for fault in faults:
        if fault.repair_at and fault.repair_at not in known:
            cause = unknown("model, seed or source", fault.repair_at, known)
            raise ConfigError(f"`repair_at` of the fault {fault.name}: {cause}")
