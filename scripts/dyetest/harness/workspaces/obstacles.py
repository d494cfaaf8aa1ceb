"""Why running a node's compiled SQL in an overlay may not give what dbt's build does."""

import re
from itertools import takewhile

from dyetest.databases.names import everything_read
from dyetest.databases.statements import is_part_of_table, only_reads
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.records import NodeRun

# Such a listing would show the overlay's views, and the clean twin of every table.
_LISTS_RELATIONS = re.compile(
    r"\b(information_schema|pg_catalog|duckdb_(tables|views|columns|constraints|indexes)"
    r"|sqlite_master|show\s+(all\s+)?tables)\b",
    re.I,
)
_ALTERS = re.compile(r"\balter\s+table\b", re.I)
_ROWID = re.compile(r"\b(rowid|ctid)\b", re.I)


def lists_relations(sql: str) -> bool:
    return bool(_LISTS_RELATIONS.search(sql))


def node_obstacle(baseline: Baseline, node: Node) -> str | None:
    run, adds = baseline.run_of(node.id), node.id in baseline.earlier
    reasons = {
        f"uses {node.special}": node.special,
        "adds its rows in an unusual way": adds and not _is_plain(run.script, run.sql),
        "has a hook": run.hooks and not (adds and _has_steady_hooks(node, run, baseline.dialect)),
        "has a sql_header": run.has_header,
        f"is built with the project's own {run.own_macro}": run.own_macro,
        "is a snapshot of an unusual form": node.materialized == "snapshot"
        and not adds
        and run.created_as.count(run.sql) != 1,
        "reads the catalog or row ids": lists_relations(run.sql) or _ROWID.search(run.sql),
        "reads its own table": not adds and _reads_itself(node, run.sql, baseline.dialect),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _has_steady_hooks(node: Node, run: NodeRun, dialect: str) -> bool:
    """Whether they send the same in each build on one earlier state: they ask only that, and write only to it."""
    own = node.relation.key[1:] if node.relation else ()
    before = list(takewhile(lambda statement: run.sql not in statement, run.script))

    def asks_the_state(hook: str) -> bool:
        names = everything_read(hook, dialect) if hook in before and only_reads(hook, dialect) else None
        return names is not None and all(tuple(name[-2:]) == own for name in names)

    return all(is_part_of_table(hook, dialect, own) or asks_the_state(hook) for hook in run.hooks)


def _is_plain(script: list[str], sql: str) -> bool:
    """Whether it holds the model's SQL as it is, and leaves the table's columns alone."""
    return any(sql in one for one in script) and not any(_ALTERS.search(one.replace(sql, "")) for one in script)


def _reads_itself(node: Node, sql: str, dialect: str) -> bool:
    if node.relation is None or str(node.relation) not in sql:
        return False
    names = everything_read(sql, dialect)
    return names is None or list(node.relation.key[1:]) in (name[-2:] for name in names)
