"""The clean build, which every experiment is compared with."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from dyetest.common.sql import Columns, Relation
from dyetest.common.values import Values
from dyetest.databases.content import Content
from dyetest.dbt.graph import Node, Project
from dyetest.harness.model.clock import READS_THE_TIME, Clock
from dyetest.harness.model.config import Checker, Waiver
from dyetest.harness.model.frozen import as_draft, as_frozen
from dyetest.harness.model.loaders import CsvReader, SeedLoader
from dyetest.harness.model.records import NodeRun
from dyetest.harness.model.sample import Sample
from dyetest.harness.model.scope import DraftScope, Scope
from dyetest.harness.model.variation import Variation

Key = tuple[str, str, str]
"""Of a relation."""


@dataclass(frozen=True)
class SandboxDir:
    root: Path

    @property
    def databases(self) -> Path:
        return self.root / "databases"

    @property
    def files(self) -> Path:
        return self.root / "files"

    @property
    def cwd(self) -> Path:
        # Deep, so that a path such as ../../exports/x.csv stays inside.
        return self.files / "1/2/3/4/project"

    def database(self, catalog: str) -> Path:
        # DuckDB names a catalog after its file, and compiled SQL uses that name.
        return self.databases / f"{catalog}.duckdb"

    def create(self) -> None:
        self.databases.mkdir(parents=True, exist_ok=True)
        self.cwd.mkdir(parents=True, exist_ok=True)


@dataclass(frozen=True)
class Definition:
    relation: Relation
    is_view: bool
    sql: str


@dataclass(frozen=True)
class Table:
    """A clean input: where to read it, what its own name is, and its columns."""

    source: str
    name: str
    columns: Columns
    loader: SeedLoader | CsvReader | None = None
    server_types: Columns = field(default_factory=dict)
    """For a copy of a server's relation, the types that it has there."""
    collations: dict[str, str] = field(default_factory=dict)
    """The COLLATE clause of each column that has one there."""

    @property
    def is_csv(self) -> bool:
        """Whether it is loaded from a CSV file, which holds only text."""
        return self.loader is not None


class Start(Protocol):
    """A change or its patch."""

    @property
    def inputs(self) -> Sequence[str]: ...

    @property
    def models(self) -> Set[str]: ...


@dataclass(frozen=True, eq=False)
class Baseline:
    """Nothing in it can be changed. Only a `Draft` can, while a workspace builds it."""

    project: Project
    scope: Scope
    sandbox: SandboxDir
    catalogs: Sequence[str] = ()
    dialect: str = "duckdb"
    """sqlglot's name for the SQL that dbt compiles to."""
    project_dir: Path = field(default_factory=Path)
    code_dir: Path = field(default_factory=Path)
    """The folder that dbt parsed, which may be a shadow of the project."""
    values: Values = "real"
    importance: Mapping[str, float] = field(default_factory=dict)
    """By the name of a model, or of its column, in lower case."""
    waivers: Sequence[Waiver] = ()
    clock: Clock = field(default_factory=Clock)
    time_zone: str = ""
    """The database's, unless it is this machine's."""
    target: str = ""
    """A digest of its settings without the secrets, and of the database's version and time zone."""
    seconds: float = 0
    schema_prefix: str = ""
    """On a server, of the schemas that its relations are in."""
    runs: Mapping[str, NodeRun] = field(default_factory=dict)
    definitions: Mapping[Key, Definition] = field(default_factory=dict)
    contents: Mapping[str, Content] = field(default_factory=dict)
    copies: Mapping[str, str] = field(default_factory=dict)
    """Where to read a node's clean rows."""
    stand_ins: Mapping[Key, str] = field(default_factory=dict)
    """On a server, the tables with a relation's clean rows, where those are not in the clean schemas."""
    tables: Mapping[str, Table] = field(default_factory=dict)
    """The inputs, by name."""
    primary_keys: Mapping[str, list[str]] = field(default_factory=dict)
    """The columns of each node's primary key, if a `group by` is valid only with it."""
    newest_loads: Mapping[str, Any] = field(default_factory=dict)
    checkers: Mapping[str, Checker] = field(default_factory=dict)
    earlier: Mapping[str, str] = field(default_factory=dict)
    """Where to read an incremental model or snapshot as it was before the newest load."""
    with_history: Set[str] = frozenset()
    """Those of them that start from the user's own table, as it has rows that the inputs no longer do."""
    first_load: Mapping[str, str] = field(default_factory=dict)
    """By the name of an input, a SELECT of the rows that they were built from."""
    first_runs: Mapping[str, NodeRun] = field(default_factory=dict)
    """Of the build from scratch, where `runs` are those of the newest load."""
    refreshed: "Baseline | None" = None
    """What a full refresh is compared with: the same rows, and what such a build changes in them by itself."""
    variations: Mapping[str, Variation] = field(default_factory=dict)
    """The models that differ between two clean builds."""
    was_replayed: bool = False
    """Whether every node that a change can reach has run outside dbt, on clean data."""
    sample: Sample | None = None
    sample_of: "Baseline | None" = None
    mirror: "Mirror | None" = None

    @property
    def whole(self) -> "Baseline":
        """The clean build of all rows."""
        return self.sample_of or self

    def draft(self) -> "Draft":
        return Draft(**as_draft(self) | {"scope": self.scope.draft()})

    def for_a_refresh(self) -> "Baseline":
        """Only the models that a full refresh leaves alone still add to an earlier load."""
        nodes = self.project.in_order(self.earlier.keys())
        kept = {node.id for node in nodes if node.increment and node.increment.survives_refresh} | self.with_history
        earlier = {model: copy for model, copy in self.earlier.items() if model in kept}
        runs = {node: run for node, run in self.first_runs.items() if node not in kept and run.status == "ok"}
        whole = self.sample_of and self.sample_of.for_a_refresh()
        return replace(self, earlier=earlier, runs={**self.runs, **runs}, was_replayed=False, sample_of=whole)

    def with_refreshed(self, refreshed: "Baseline") -> "Baseline":
        whole = self.sample_of and self.sample_of.with_refreshed(refreshed.whole)
        return replace(self, refreshed=refreshed, sample_of=whole)

    def incremental_models(self) -> list[Node]:
        """Snapshots too, as far as an input reaches them."""
        return [node for node in self.below(self.ids_of(self.topmost_inputs())) if node.increment]

    def ids_of(self, inputs: Iterable[str]) -> set[str]:
        return {node_id for name in inputs for node_id in self.scope.inputs[name].ids}

    def roots_of(self, start: Start) -> set[str]:
        return self.ids_of(start.inputs).union(start.models)

    def reach(self, start: Start) -> list[Node]:
        """What has to run again: the edited models, and all that is below them or an input."""
        return self.project.in_order({node.id for node in self.below(self.roots_of(start))}.union(start.models))

    def below(self, roots: Set[str]) -> list[Node]:
        return self.project.in_order((self.project.below(roots) - roots) & self.scope.nodes)

    def rows_of(self, name: str) -> int:
        """Of an input in the whole data."""
        content = self.whole.contents.get(min(self.scope.inputs[name].ids))
        return (content and content.rows) or 0

    def topmost_inputs(self) -> list[str]:
        """An input below another is built anew from that one."""
        inputs = self.scope.inputs
        below = {node for found in inputs.values() for node in self.project.below(found.ids) - found.ids}
        return [name for name, found in inputs.items() if not found.ids & below]

    def schemas_written(self) -> set[str]:
        """On a server. dbt must find them there, since one that it created would keep its inherited grants."""
        return {node.writes_to for node in self.project.in_order(self.scope.nodes) if node.writes_to}

    def run_of(self, node_id: str) -> NodeRun:
        return self.runs.get(node_id) or NodeRun()

    def definition(self, node: Node) -> Definition | None:
        return self.definitions.get(node.relation.key) if node.relation else None

    def ephemerals_in(self, node: Node) -> set[str]:
        """The ephemeral models that are compiled into a node."""
        parents = [self.project.nodes[parent] for parent in node.parents]
        direct = [parent for parent in parents if parent.materialized == "ephemeral"]
        return {parent.id for parent in direct}.union(*map(self.ephemerals_in, direct))

    def compile_queries(self, node: Node) -> list[str]:
        """What dbt asked the database in order to compile a node."""
        asking = [*sorted(self.ephemerals_in(node)), node.id]
        return [query for node_id in asking for query in self.run_of(node_id).compile_queries]

    def reading_the_clock(self) -> set[str]:
        """The nodes whose SQL asks for the time, and all below them."""
        asking = {node for node in self.scope.nodes if READS_THE_TIME.search(self.run_of(node).sql)}
        return asking | self.project.below(asking)


@dataclass(frozen=True, eq=False)
class Draft(Baseline):
    """A baseline that is still being built."""

    scope: DraftScope
    runs: dict[str, NodeRun] = field(default_factory=dict)
    definitions: dict[Key, Definition] = field(default_factory=dict)
    contents: dict[str, Content] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)
    stand_ins: dict[Key, str] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    primary_keys: dict[str, list[str]] = field(default_factory=dict)
    newest_loads: dict[str, Any] = field(default_factory=dict)
    checkers: dict[str, Checker] = field(default_factory=dict)
    earlier: dict[str, str] = field(default_factory=dict)
    with_history: set[str] = field(default_factory=set)
    first_load: dict[str, str] = field(default_factory=dict)
    first_runs: dict[str, NodeRun] = field(default_factory=dict)
    variations: dict[str, Variation] = field(default_factory=dict)

    def frozen(self) -> Baseline:
        scope = Scope(**as_frozen(self.scope))
        # What was left out of a sample is left out of the whole data too.
        whole = self.sample_of and Baseline(**as_frozen(self.sample_of) | {"scope": scope})
        return Baseline(**as_frozen(self) | {"scope": scope, "sample_of": whole})


@dataclass(frozen=True)
class Mirror:
    """For --engine local: a server's clean build in DuckDB."""

    baseline: Baseline
    """With local relations, and the transpiled SQL of the nodes that are proven."""
    obstacles: Mapping[str, str]
    """Why each of the other nodes must run on the server."""
    typed: Mapping[str, frozenset[str] | None]
    """Of each proven node, the columns whose type matters to it. None if any change of its columns does."""


def is_all_rebuilt(reach: list[Node]) -> bool:
    """Not so for a source below the input, such as a view over it: what an earlier fault did to that would stay."""
    return all(node.kind != "source" for node in reach)


def run_by_dbt(node: Node) -> bool:
    """Sources, freshness rules and outside checks are not built. An ephemeral model is compiled into its readers."""
    return node.kind != "source" and node.materialized != "ephemeral" and not (node.freshness or node.checker)
