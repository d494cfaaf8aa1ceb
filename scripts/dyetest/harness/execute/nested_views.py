"""Each read of a view plans and computes all the views under it again. Storing some keeps a long chain cheap."""

import re
from functools import lru_cache

from sqlglot import exp

from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline, Key
from dyetest.harness.model.clock import USES_CHANCE
from dyetest.harness.model.reading import parsed

_STORED_EVERY = 3
_MOST_ROWS = 1_000_000
_CHOOSES_ROWS = re.compile(r"\b(where|join|group\s+by|union)\b", re.I)
"""Only saves parsing."""
_PLAIN_CLAUSES = {"expressions", "from", "from_", "with", "with_"}
_MORE_THAN_A_ROW = (exp.AggFunc, exp.Window, exp.Explode, exp.Unnest, exp.SetOperation, exp.Pivot, exp.TableSample)
_OPAQUE = (exp.Anonymous, exp.Collate, exp.NextValueFor)


class NestedViews:
    """The views of one build on DuckDB.

    A table can stand in for a view only if that view, and each one under it, keeps every row. Otherwise DuckDB may
    move a reader's filter in front of the view's, so that dbt's build fails on a row that the table would not hold.
    """

    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._selects = {
            node.relation.key: baseline.run_of(node.id).sql
            for node in baseline.project.nodes.values()
            if node.relation and node.materialized == "view" and baseline.dialect == "duckdb"
        }

    def note(self, node: Node, select: str) -> None:
        if node.relation and node.relation.key in self._selects:
            self._selects[node.relation.key] = select

    def is_worth_storing(self, node: Node) -> bool:
        project, content = self._baseline.project, self._baseline.contents.get(node.id)
        if not (node.relation and content and content.rows is not None and content.rows <= _MOST_ROWS):
            return False
        has_views_on_it = any(project.nodes[child].materialized == "view" for child in project.children[node.id])
        depth = self._depth(node.relation.key) if has_views_on_it else None
        return bool(depth and depth % _STORED_EVERY == 0)

    def _depth(self, key: Key) -> int | None:
        """How many views lead from here to a table. None unless they all keep every row."""
        for depth in range(len(self._selects) + 1):
            if key not in self._selects:
                definition = self._baseline.definitions.get(key)
                return depth if definition and not definition.is_view else None
            if (source := read_row_by_row(self._selects[key])) is None:
                break
            key = source
        return None


@lru_cache(maxsize=4096)
def read_row_by_row(select: str) -> Key | None:
    """The one relation that the SQL reads, if it makes one row of each of its rows, and always the same."""
    query = None if _CHOOSES_ROWS.search(select) or USES_CHANCE.search(select) else parsed(select, "duckdb")
    if not isinstance(query, exp.Select) or query.find(*_MORE_THAN_A_ROW, *_OPAQUE):
        return None
    for one in query.find_all(exp.Select):
        clauses = {name for name, clause in one.args.items() if clause}
        if clauses - _PLAIN_CLAUSES or any(column.find(exp.Query) for column in one.expressions):
            return None
    # Some versions of DuckDB give a bare NULL a type when they store it.
    if any(not null.find_ancestor(exp.Cast, exp.Is) for null in query.find_all(exp.Null)):
        return None
    steps = {step.alias.lower() for step in query.find_all(exp.CTE)}
    match [table for table in query.find_all(exp.Table) if table.db or table.name.lower() not in steps]:
        case [table] if table.catalog and isinstance(table.this, exp.Identifier):
            return table.catalog.lower(), table.db.lower(), table.name.lower()
    return None
