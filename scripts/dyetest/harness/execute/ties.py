"""A model's SQL with its ties broken in two opposite ways. Rows in another order may sort the same by luck."""

import re
from contextlib import suppress

import duckdb
from sqlglot import exp

from dyetest.databases.base import Database
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Patch
from dyetest.harness.model.reading import parsed

_MAY_SORT = re.compile(r"\bover\s*\(|\bdistinct\s+on\b|\blimit\b", re.I)
_LAST_KEY = {"postgres": "random()", "duckdb": "hash(*columns(*))"}
"""DuckDB allows no random() in a window's ORDER BY."""
_BY_POSITION = (exp.RowNumber, exp.Lag, exp.Lead, exp.FirstValue, exp.Ntile)


def tie_breaks(db: Database, baseline: Baseline) -> list[Patch]:
    """Two patches of the models whose rows depend on a tie, or none. `db` must seed its random numbers."""
    edits: list[dict[str, str]] = [{}, {}]
    for node in baseline.below(baseline.ids_of(baseline.scope.inputs)):
        sql = baseline.run_of(node.id).sql
        query = parsed(sql, baseline.dialect) if node.is_stored_model and _MAY_SORT.search(sql) else None
        if query is None or not _sorts(query) or node.id in baseline.earlier or node.special:
            continue
        both = [
            _broken(query.copy(), _LAST_KEY[baseline.dialect], is_descending).sql(baseline.dialect)
            for is_descending in (False, True)
        ]
        with suppress(duckdb.Error):
            one, other = (db.measure(f"(\n{text}\n) as dyetest_model") for text in both)
            if one.rows is not None and not one.reads_like(other):
                for edit, text in zip(edits, both, strict=True):
                    edit[node.id] = "{% raw %}" + text + "{% endraw %}"
    return [Patch(sql=edit) for edit in edits if edit]


def _sorts(query: exp.Expr) -> list[exp.Expr]:
    """The windows and selects in which the order of equal rows shows."""
    windows = [
        window
        for window in query.find_all(exp.Window)
        if isinstance(window.this, _BY_POSITION)
        or (window.args.get("spec") or exp.Null()).text("kind").upper() == "ROWS"
    ]
    selects = [
        select
        for select in query.find_all(exp.Select)
        if (distinct.args.get("on") if (distinct := select.args.get("distinct")) else select.args.get("limit"))
    ]
    return [*(one for one in windows if not one.args.get("alias")), *(one for one in selects if one.args.get("order"))]


def _broken(query: exp.Expr, key: str, is_descending: bool) -> exp.Expr:
    for sort in _sorts(query):
        keys = sort.args["order"].expressions if sort.args.get("order") else []
        sort.set("order", exp.Order(expressions=[*keys, exp.Ordered(this=exp.var(key), desc=is_descending)]))
    return query
