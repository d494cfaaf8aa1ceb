"""Which of a project's rows are no secret: those that are made of its seeds alone."""

import re
from functools import cache
from pathlib import Path

from dyetest.common.project_text import ProjectText
from dyetest.common.values import is_date
from dyetest.databases.names import everything_read
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline

_CATALOG = re.compile(r"information_schema|pg_|duckdb_")


@cache
def project_text(folder: Path) -> ProjectText:
    return ProjectText(folder)


@cache
def is_made_of_seeds(baseline: Baseline, node_id: str) -> bool:
    node = baseline.project.nodes.get(node_id)
    above = node and all(is_made_of_seeds(baseline, parent) for parent in node.parents)
    return bool(node and above and _adds_no_rows(baseline, node))


def is_all_seeds(baseline: Baseline) -> bool:
    data = baseline.project.in_order(baseline.scope.nodes - baseline.project.of_kind("test"))
    return all(is_made_of_seeds(baseline, node.id) for node in sorted(data, key=lambda node: node.kind != "source"))


def may_name(baseline: Baseline, input_name: str, column: str, value: str) -> bool:
    """Whether a plan may choose rows by this value of an input."""
    if baseline.values != "harmless":
        return baseline.values == "real"
    is_seed = any(is_made_of_seeds(baseline, node) for node in baseline.scope.inputs[input_name].ids)
    return is_seed or is_date(column, value) or project_text(baseline.project_dir).is_in_code(value)


def _adds_no_rows(baseline: Baseline, node: Node) -> bool:
    if node.kind == "source":
        return any(baseline.project.nodes[parent].relation == node.relation for parent in node.parents)
    return reads_only_its_parents(baseline, node)


def reads_only_its_parents(baseline: Baseline, node: Node) -> bool:
    """SQL can also read a table or a file that dbt does not know of."""
    project, run = baseline.project, baseline.run_of(node.id)
    if node.python or node.id in baseline.with_history:
        return False
    known = {one.relation.key[1:] for one in project.in_order(project.above([node.id]) | {node.id}) if one.relation}
    texts = [sql for sql in (run.sql, *run.compile_queries, *run.hooks) if sql]
    return all(
        (names := everything_read(sql, baseline.dialect)) is not None
        and all(tuple(name[-2:]) in known or any(map(_CATALOG.match, name)) for name in names)
        for sql in texts
    )
