"""The clean database seen through views, in memory. A fault replaces only the relations that it reaches."""

from dyetest.engines import catalog
from dyetest.engines.baseline import Baseline
from dyetest.project import Node
from dyetest.sql import Connection, parsed, quote

_LARGE_ROWS = 1_000_000


class Overlay:
    def __init__(self, db: Connection, baseline: Baseline) -> None:
        self._db, self._baseline = db, baseline
        self._replaced: dict[str, str | None] = {}
        """The nodes that are not clean: `table`, `view`, or None once dropped."""
        large = {node_id for node_id, content in baseline.contents.items() if (content.rows or 0) > _LARGE_ROWS}
        self._large = baseline.project.in_order(large)
        catalog.attach_clean(db, baseline.site, baseline.catalogs)
        for name in baseline.catalogs:
            # Brings schemas, views, macros and types, and the tables without their rows.
            db.execute(f"copy from database {quote('dyetest_clean_' + name)} to {quote(name)} (schema)")
        for definition in baseline.definitions.values():
            if not definition.is_view:
                db.execute(f"drop table {definition.relation}")
                self._show_clean(definition)

    def drop(self, node: Node) -> None:
        if what := self._replaced.get(self._key(node), "view"):
            self._db.execute(parsed(f"drop {what} if exists {node.relation}"))
        self._replaced[self._key(node)] = None

    def create(self, node: Node, what: str, select: str) -> None:
        self.drop(node)
        self._db.execute(parsed(f"create {what} {node.relation} as (\n{select}\n)"))
        self._replaced[self._key(node)] = what

    def fill(self, node: Node, select: str) -> None:
        """Builds a table with the clean one's constraints, as a contract does."""
        definition = self._baseline.definition(node)
        assert definition
        self.drop(node)
        catalog.define(self._db, definition)
        self._replaced[self._key(node)] = "table"
        self._db.execute(f"insert into {node.relation} by name (\n{select}\n)")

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

    def free_large_tables(self) -> None:
        """What the last fault left would otherwise be spilled to disk, only to be dropped there."""
        for node in self._large:
            if self._replaced.get(self._key(node)) == "table":
                self.drop(node)

    def _show_clean(self, definition: catalog.Definition) -> None:
        if definition.is_view:
            catalog.define(self._db, definition)
        else:
            clean = catalog.clean_name(definition.relation)
            self._db.execute(parsed(f"create view {definition.relation} as select * from {clean}"))

    @staticmethod
    def _key(node: Node) -> str:
        # A seed and a source can be one relation.
        return str(node.relation).lower()
