"""The overlay on DuckDB: catalogs in memory, with the clean databases attached beside them."""

from dyetest.common.sql import Connection, quote
from dyetest.databases.duckdb import DuckDB
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline, Definition
from dyetest.harness.model.scope import Input
from dyetest.harness.workspaces.duckdb import catalog
from dyetest.harness.workspaces.overlay import Overlay

_LARGE_ROWS = 1_000_000


class DuckDBOverlay(Overlay):
    lists_what_dbt_sees = False

    def __init__(self, db: Connection, baseline: Baseline) -> None:
        super().__init__(DuckDB(db, baseline.clock.preamble), baseline)
        large = {node_id for node_id, content in baseline.contents.items() if (content.rows or 0) > _LARGE_ROWS}
        self._large = baseline.project.in_order(large)
        catalog.attach_clean(db, baseline.sandbox, baseline.catalogs)
        for name in baseline.catalogs:
            # Brings schemas, views, macros and types, and the tables without their rows.
            db.execute(f"copy from database {quote('dyetest_clean_' + name)} to {quote(name)} (schema)")
        for definition in baseline.definitions.values():
            if not definition.is_view:
                db.execute(f"drop table {definition.relation}")
                self._show_clean(definition)

    def make_way_for(self, roots: set[str], reach: list[Node]) -> None:
        super().make_way_for(roots, reach)
        # What the last fault left would otherwise be spilled to disk, only to be dropped there.
        for node in self._large:
            if self._replaced.get(self._key(node)) == "table":
                self.drop(node)

    def _inject(self, changed: Input, select: str, what: str) -> None:
        self.db.fetch(f"create {what} {changed.relation} as (\n{select}\n)")

    def _drop(self, node: Node, what: str) -> None:
        self.db.fetch(f"drop {what} if exists {node.relation}")

    def _fill(self, node: Node, definition: Definition, select: str) -> None:
        catalog.define(self.db.local, definition)
        self.db.fetch(f"insert into {node.relation} by name (\n{select}\n)")

    def _show_clean(self, definition: Definition) -> None:
        if definition.is_view:
            catalog.define(self.db.local, definition)
        else:
            clean = catalog.clean_name(definition.relation)
            self.db.fetch(f"create view {definition.relation} as select * from {clean}")
