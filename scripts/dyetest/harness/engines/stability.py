"""A second clean build, with the inputs in reverse order, shows what changes without any fault."""

from dyetest.databases.base import Database
from dyetest.databases.content import unstable_columns
from dyetest.dbt.graph import Node
from dyetest.harness.engines.clean_build import leave_out_failures
from dyetest.harness.engines.real_dbt import DbtEngine
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.records import PROJECT_HOOKS


def check_stability(engine: DbtEngine) -> None:
    baseline = engine.baseline
    selects = {
        name: f"select * exclude (dyetest_position) from (select *, row_number() over () as dyetest_position "
        f"from {baseline.tables[name].source}) order by dyetest_position desc"
        for name in baseline.topmost_inputs()
    }
    with engine.opened() as db:
        runs = engine.build(db, selects)
        leave_out_failures(baseline, runs, "in a second clean build, with the inputs in reverse order")
        for hook in PROJECT_HOOKS:
            if hook in runs and runs[hook].status == "error":
                baseline.runs[hook] = runs[hook]
        with engine.clean_attached(db):
            for node in baseline.project.in_order(runs.keys() & baseline.contents.keys() & baseline.scope.nodes):
                _compare(db, baseline, node)


def _compare(db: Database, baseline: Baseline, node: Node) -> None:
    first, copy = baseline.contents[node.id], baseline.copies.get(node.id)
    second = db.measure(str(node.relation), first)
    if second.reads_like(first):
        return
    baseline.unstable[node.id] = frozenset()
    if copy and (second.rows, second.columns) == (first.rows, first.columns):
        builds = copy, str(node.relation)
        columns = unstable_columns(
            first.columns,
            lambda names: (
                len({db.measure(build, first, frozenset(first.columns) - set(names)).digest for build in builds}) == 1
            ),
        )
        # A view's copy is a second reading of it, which may differ from the first in other ways.
        baseline.unstable[node.id] = columns
        baseline.contents[node.id] = db.measure(copy, ignored=columns)
