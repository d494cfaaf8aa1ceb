"""A dbt project as plain data: its nodes, and the graph between them."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any, Literal

from dyetest.common.sql import Relation


@dataclass(frozen=True)
class Rule:
    """How a data test turns its rows into a verdict, and what it is about."""

    severity: str
    fail_calc: str
    warn_if: str
    error_if: str
    limit: int | None
    stores_failures: bool
    generic: str | None
    subject: str | None
    arguments: dict[str, Any]
    tags: tuple[str, ...]
    where: str | None = None
    stores_in: Relation | None = None
    """The table or view of its failures. It becomes the test's `relation` once something is known to read it."""


@dataclass(frozen=True)
class DroppedTest:
    name: str
    reason: str
    parents: frozenset[str]
    """Those that dbt could find."""
    can_fire: bool = True
    """Whether it might notice a fault, once it is mended."""


@dataclass(frozen=True)
class UnitTest:
    """It reads no rows, so it is no node."""

    id: str
    name: str
    model: str
    code: str = ""
    """A digest of its fixtures and overrides."""


@dataclass(frozen=True)
class Freshness:
    """A source's freshness rule. Ages are in seconds."""

    query: str
    warn_after: float | None
    error_after: float | None
    is_template: bool = False
    """Whether the query is a `loaded_at_query` that dbt has yet to render."""


@dataclass(frozen=True)
class Increment:
    """How an incremental model or a snapshot adds to what it has."""

    unique_key: tuple[str, ...]
    survives_refresh: bool
    follows_columns: bool
    """Whether dbt alters its table when its SELECT has other columns."""


@dataclass(frozen=True)
class Declaration:
    """Where a node's tests are written."""

    section: str
    names: tuple[str, ...]
    """Its name. For a source, the source's and the table's."""
    file: str
    """The YAML file that describes it, or one beside it that could."""


@dataclass(frozen=True)
class Owner:
    """A dbt group."""

    name: str
    can_read: frozenset[str] | None
    """None where its `meta` does not say."""


@dataclass
class Node:
    id: str
    name: str
    kind: Literal["model", "seed", "source", "test", "function"]
    parents: set[str]
    relation: Relation | None = None
    materialized: str = ""
    python: bool = False
    contract: bool = False
    sql_header: str = ""
    column_types: dict[str, str] = field(default_factory=dict)
    """Those that a seed declares."""
    is_always_refreshed: bool = False
    event_time: str | None = None
    loaded_at: str | None = None
    """A source's `loaded_at_field`."""
    is_microbatch: bool = False
    increment: Increment | None = None
    file: str = ""
    """Of a model, from the project's folder."""
    is_in_a_package: bool = False
    has_jinja_clock: bool = False
    """Whether its Jinja, or a macro that it calls, asks for the time."""
    measures: frozenset[str] | None = None
    """In lower case, the words in what its semantic models add up. None if it has no semantic model."""
    summed: frozenset[str] = frozenset()
    """Those of them whose total is a figure."""
    owner: Owner | None = None
    rule: Rule | None = None
    freshness: Freshness | None = None
    checker: str | None = None
    """For a check outside dbt: the checker that runs it."""
    declaration: Declaration | None = None
    """None for a node of an installed package, whose files are not the user's to edit."""
    origin: str | None = None
    """For a source outside the database, such as a file: what to select from to copy it in."""
    stands_for: Relation | None = None
    """On a server, where `relation` is in a scratch schema: the user's own."""
    writes_to: str | None = None
    """On a server, the scratch schema in which dbt builds it."""
    special: str | None = None
    """What makes dbt do more with this node than run its SELECT."""
    unsafe: str | None = None
    """Why building or corrupting it would reach outside the sandbox."""
    code: str = ""
    """A digest of its file, and of the macros that it names."""
    settings: str = ""
    """Its config and contract, as far as they bear on its rows."""

    @property
    def reference(self) -> str:
        """As a model or a test names it."""
        if self.kind == "source":
            return "source('{}', '{}')".format(*self.id.split(".", 3)[2:])
        name, *version = self.id.split(".")[2:]
        return f"ref('{name}', v={'.'.join(version)[1:]!r})" if version else f"ref('{name}')"

    @property
    def is_stored_model(self) -> bool:
        return self.kind == "model" and self.relation is not None

    @property
    def keeps_state(self) -> bool:
        """Whether a build may start from what an earlier build left."""
        return self.is_stored_model and self.materialized not in ("table", "view", "external")


@dataclass
class Project:
    name: str
    nodes: dict[str, Node]
    """Parents before children."""
    exposed: set[str]
    warnings_are_errors: bool
    packages: set[str] = field(default_factory=set)
    macro_folder: str = "macros"
    test_folder: str = "tests"
    nests_arguments: bool = True
    """Whether a test's arguments are written under `arguments:`."""
    dropped: list[DroppedTest] = field(default_factory=list)
    unit_tests: dict[str, UnitTest] = field(default_factory=dict)
    children: dict[str, set[str]] = field(default_factory=dict)
    shared_code: str = ""
    """A digest of what any node may depend on: vars, the environment, hooks, and macros that replace dbt's."""
    unused_macros: dict[str, str] = field(default_factory=dict)
    """A digest of each macro that nothing names."""

    def __post_init__(self) -> None:
        self.link([])

    @property
    def has_our_tests(self) -> bool:
        return "dyetest" in self.packages | {self.name}

    def link(self, edges: Iterable[tuple[str, str]]) -> None:
        """Adds (parent, child) edges that dbt does not know of. One that would close a cycle is dropped."""
        self.children = {node_id: set() for node_id in self.nodes}
        for node in self.nodes.values():
            node.parents &= self.nodes.keys()
            for parent in node.parents:
                self.children[parent].add(node.id)
        for parent, child in edges:
            if parent != child and parent not in self.below([child]):
                self.nodes[child].parents.add(parent)
                self.children[parent].add(child)
        order = TopologicalSorter({node_id: sorted(self.nodes[node_id].parents) for node_id in sorted(self.nodes)})
        self.nodes = {node_id: self.nodes[node_id] for node_id in order.static_order()}

    def below(self, ids: Iterable[str]) -> set[str]:
        return self._walk(ids, downwards=True)

    def above(self, ids: Iterable[str]) -> set[str]:
        return self._walk(ids, downwards=False)

    def in_order(self, ids: Set[str]) -> list[Node]:
        return [node for node in self.nodes.values() if node.id in ids]

    def names(self, ids: Iterable[str]) -> list[str]:
        return [node.name for node in self.in_order(set(ids))]

    def of_kind(self, *kinds: str) -> set[str]:
        return {node.id for node in self.nodes.values() if node.kind in kinds}

    def lags(self, roots: Iterable[str]) -> dict[str, int]:
        """For the roots and each node below them, the number of models on the longest path to it."""
        lags = dict.fromkeys(roots, 0)
        for node in self.nodes.values():
            reached = [lags[parent] for parent in node.parents if parent in lags]
            if reached and node.id not in lags:
                lags[node.id] = max(reached) + (node.kind == "model")
        return lags

    def _walk(self, ids: Iterable[str], downwards: bool) -> set[str]:
        found: set[str] = set()
        pending = list(ids)
        while pending:
            current = pending.pop()
            fresh = (self.children[current] if downwards else self.nodes[current].parents) - found
            found |= fresh
            pending += fresh
        return found
