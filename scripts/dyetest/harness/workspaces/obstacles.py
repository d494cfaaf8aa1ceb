"""Why running a node's compiled SQL in an overlay may not give what dbt's build does."""

import re

from dyetest.databases.names import everything_read
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline

# Such a listing would show the overlay's views, and the clean twin of every table.
_LISTS_RELATIONS = re.compile(
    r"\b(information_schema|pg_catalog|duckdb_(tables|views|columns|constraints|indexes)"
    r"|sqlite_master|show\s+(all\s+)?tables)\b",
    re.I,
)
_ROWID = re.compile(r"\b(rowid|ctid)\b", re.I)


def lists_relations(sql: str) -> bool:
    return bool(_LISTS_RELATIONS.search(sql))


def node_obstacle(baseline: Baseline, node: Node) -> str | None:
    run = baseline.run_of(node.id)
    reasons = {
        f"uses {node.special}": node.special,
        "adds to an earlier batch": node.id in baseline.earlier,
        "has a hook": run.hooks,
        "has a sql_header": run.has_header,
        f"is built with the project's own {run.own_macro}": run.own_macro,
        "is a snapshot of an unusual form": node.materialized == "snapshot" and run.created_as.count(run.sql) != 1,
        "reads the catalog or row ids": lists_relations(run.sql) or _ROWID.search(run.sql),
        "reads its own table": _reads_itself(node, run.sql, baseline.dialect),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _reads_itself(node: Node, sql: str, dialect: str) -> bool:
    if node.relation is None or str(node.relation) not in sql:
        return False
    names = everything_read(sql, dialect)
    return names is None or list(node.relation.key[1:]) in (name[-2:] for name in names)
