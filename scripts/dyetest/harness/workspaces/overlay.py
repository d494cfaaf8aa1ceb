"""The clean build seen through views. A fault replaces only the relations that it reaches."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline, Definition, is_all_rebuilt
from dyetest.harness.model.loaders import stored_as
from dyetest.harness.model.scope import Input


class Overlay(ABC):
    lists_what_dbt_sees = True
    """Whether a listing of the database's relations gives here what it gives in dbt's build."""

    def __init__(self, db: Database, baseline: Baseline) -> None:
        self.db, self._baseline = db, baseline
        self._replaced: dict[str, str | None] = {}
        """The nodes that are not clean: `table`, `view`, or None once dropped."""

    def make_way_for(self, roots: set[str], reach: list[Node]) -> None:
        """Makes everything clean that this fault will not replace."""
        self.restore_all_but([*self._baseline.project.in_order(roots), *reach] if is_all_rebuilt(reach) else [])

    def inject(self, selects: Mapping[str, str], as_views: bool = False) -> None:
        """Each SELECT, by the name of its input, is for the local DuckDB."""
        for name, select in selects.items():
            changed = self._baseline.scope.inputs[name]
            node = self._baseline.project.nodes[min(changed.ids)]
            self.drop(node)
            what = "view" if as_views else stored_as(select)
            self._inject(changed, select, what)
            self._replaced[self._key(node)] = what

    def drop(self, node: Node) -> None:
        if what := self._replaced.get(self._key(node), "view"):
            self._drop(node, what)
        self._replaced[self._key(node)] = None

    def create(self, node: Node, what: str, select: str) -> None:
        self.drop(node)
        self.db.fetch(f"create {what} {node.relation} as (\n{select}\n)")
        self._replaced[self._key(node)] = what

    def fill(self, node: Node, select: str) -> None:
        """Builds a table with the clean one's constraints, as a contract does."""
        definition = self._baseline.definition(node)
        assert definition
        self.drop(node)
        self._replaced[self._key(node)] = "table"
        self._fill(node, definition, select)

    def rewind(self, node: Node, earlier: str) -> None:
        """Gives an incremental model or a snapshot the rows that it had before the newest load."""
        select = f"select * from {earlier}"
        self.fill(node, select) if node.contract else self.create(node, "table", select)

    def restore(self, node: Node) -> None:
        """Makes the node clean again. A view needs its parents clean first."""
        if self._replaced and node.relation and self._key(node) in self._replaced:
            self.drop(node)
            if definition := self._baseline.definition(node):
                self._show_clean(definition)
            del self._replaced[self._key(node)]

    def restore_all_but(self, kept: list[Node]) -> None:
        if stale := self._replaced.keys() - {self._key(node) for node in kept}:
            for node in self._baseline.project.nodes.values():
                if node.relation and self._key(node) in stale:
                    self.restore(node)

    @abstractmethod
    def _inject(self, changed: Input, select: str, what: str) -> None: ...

    @abstractmethod
    def _drop(self, node: Node, what: str) -> None: ...

    @abstractmethod
    def _fill(self, node: Node, definition: Definition, select: str) -> None: ...

    @abstractmethod
    def _show_clean(self, definition: Definition) -> None: ...

    @staticmethod
    def _key(node: Node) -> str:
        # A seed and a source can be one relation.
        return repr(node.relation and node.relation.key)
