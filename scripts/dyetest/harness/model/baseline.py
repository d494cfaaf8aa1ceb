"""The clean build, which every experiment is compared with."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dyetest.common.sql import Columns, Relation
from dyetest.databases.content import Content
from dyetest.dbt.graph import Node, Project
from dyetest.harness.model.clock import READS_THE_TIME, Clock
from dyetest.harness.model.config import Checker, Fault, Waiver
from dyetest.harness.model.effects import Months, Shape
from dyetest.harness.model.loaders import CsvReader, SeedLoader
from dyetest.harness.model.placement import Placement
from dyetest.harness.model.records import Benign, NodeRun
from dyetest.harness.model.sample import Sample
from dyetest.harness.model.scope import Input, Scope
from dyetest.harness.model.variation import Variation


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
    is_sample: bool = False
    """Whether what is planned on these rows must also make sense on the whole data."""

    @property
    def is_csv(self) -> bool:
        """Whether it is loaded from a CSV file, which holds only text."""
        return self.loader is not None


@dataclass
class Baseline:
    project: Project
    scope: Scope
    catalogs: list[str]
    sandbox: SandboxDir
    runs: dict[str, NodeRun]
    seconds: float
    has_plugins: bool = False
    hides_values: bool = False
    placement: Placement = field(default_factory=Placement)
    schema_prefix: str = ""
    """On a server, of the schemas that its relations are in."""
    definitions: dict[tuple[str, str, str], Definition] = field(default_factory=dict)
    contents: dict[str, Content] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)
    """Where to read a node's clean rows."""
    tables: dict[str, Table] = field(default_factory=dict)
    """The inputs, by name."""
    primary_keys: dict[str, list[str]] = field(default_factory=dict)
    """The columns of each node's primary key, if a `group by` is valid only with it."""
    clock: Clock = field(default_factory=Clock)
    variations: dict[str, Variation] = field(default_factory=dict)
    """The models that differ between two clean builds."""
    was_replayed: bool = False
    """Whether every node that a fault can reach has run outside dbt, on clean data."""
    shapes: dict[str, Shape] = field(default_factory=dict)
    months: dict[str, Months] = field(default_factory=dict)
    """The clean figures of the served models that a fault has changed so far."""
    importance: dict[str, float] = field(default_factory=dict)
    """By the name of a model, or of its column, in lower case."""
    waivers: list[Waiver] = field(default_factory=list)
    newest_loads: dict[str, Any] = field(default_factory=dict)
    checkers: list[Checker] = field(default_factory=list)
    earlier: dict[str, str] = field(default_factory=dict)
    """With --next-batch: where to read an incremental model or snapshot as it was before the newest period."""
    sample: Sample | None = None
    whole: "Baseline | None" = None
    """If this is the clean build of a sample, that of the whole data."""
    projections: dict[tuple[str, frozenset[str]], Content] = field(default_factory=dict)
    """Digests of some columns of a node, as far as they were needed."""
    mirror: "Mirror | None" = None

    @property
    def dialect(self) -> str:
        return self.placement.dialect

    def inputs_of(self, change: Fault | Benign) -> list[Input]:
        """A fault's own input comes first."""
        names = change.selects if isinstance(change, Benign) else [self.scope.aliases[change.input], *change.children]
        return [self.scope.inputs[name] for name in names]

    def roots_of(self, change: Fault | Benign) -> set[str]:
        return {node_id for changed in self.inputs_of(change) for node_id in changed.ids}

    def rows_of(self, name: str) -> int:
        """Of an input in the whole data."""
        content = (self.whole or self).contents.get(min(self.scope.inputs[name].ids))
        return (content and content.rows) or 0

    def topmost_inputs(self) -> list[str]:
        """An input below another is built anew from that one."""
        inputs = self.scope.inputs
        below = {node for found in inputs.values() for node in self.project.below(found.ids) - found.ids}
        return [name for name, found in inputs.items() if not found.ids & below]

    def reach(self, roots: set[str]) -> list[Node]:
        return self.project.in_order((self.project.below(roots) - roots) & self.scope.nodes)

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


@dataclass
class Mirror:
    """For --engine local: a server's clean build in DuckDB."""

    baseline: Baseline
    """With local relations, and the transpiled SQL of the nodes that are proven."""
    obstacles: dict[str, str] = field(default_factory=dict)
    """Why each of the other nodes must run on the server."""
    typed: dict[str, frozenset[str] | None] = field(default_factory=dict)
    """Of each proven node, the columns whose type matters to it. None if any change of its columns does."""


def is_all_rebuilt(reach: list[Node]) -> bool:
    """Not so for a source below the input, such as a view over it: what an earlier fault did to that would stay."""
    return all(node.kind != "source" for node in reach)


def run_by_dbt(node: Node) -> bool:
    """Sources, freshness rules and outside checks are not built. An ephemeral model is compiled into its readers."""
    return node.kind != "source" and node.materialized != "ephemeral" and not (node.freshness or node.checker)
