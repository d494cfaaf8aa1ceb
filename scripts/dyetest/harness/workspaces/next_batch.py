"""--next-batch: a clean build in two loads, the earlier periods and then the newest."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import duckdb

from dyetest.databases.base import Database
from dyetest.harness.model.baseline import Baseline, Draft
from dyetest.harness.model.change import Patch
from dyetest.harness.model.records import NodeRun
from dyetest.harness.workspaces.clean_build import leave_out_failures
from dyetest.harness.workspaces.workspace import Workspace


def build_in_two_loads(workspace: Workspace, baseline: Draft, newest: dict[str, str]) -> dict[str, NodeRun]:
    """Returns the second load's runs. An input with no `newest` period is whole in both."""
    whole = {name: f"select * from {baseline.tables[name].source}" for name in baseline.topmost_inputs()}
    earlier = {name: f"{select} where ({newest.get(name, 'false')}) is not true" for name, select in whole.items()}
    with workspace.opened() as db:
        in_all = _rows_by_hour(db, baseline)
        # A model may tell new rows from old ones by the time at which it loaded them.
        with workspace.dbt.at(replace(baseline.clock, now=baseline.clock.now - timedelta(minutes=1))):
            first = workspace.build(db, Patch(earlier))
        models = {node: run for node, run in first.items() if node in baseline.project.of_kind("model")}
        leave_out_failures(baseline, models, "on the earlier periods alone")
        built = baseline.project.in_order(models.keys() & baseline.scope.nodes)
        kept = {node.id: workspace.keep(db, node, number) for number, node in enumerate(built) if node.keeps_state}
        if new_hours := [hour for _, hour, _ in (in_all - _rows_by_hour(db, baseline) or in_all)]:
            start, last = (datetime.fromtimestamp(hour, UTC) for hour in (min(new_hours), max(new_hours)))
            # dbt would go back only a batch or so from today, and the data may have ended long ago.
            baseline.clock.event_times = start, last + timedelta(hours=1)
        loaded = Patch({name: whole[name] for name in whole if name in baseline.scope.inputs})
        second = workspace.build(db, loaded, from_nothing=False)
        baseline.runs.update(second)
        baseline.earlier.update(kept)
    return second


def judge_second_load(baseline: Draft, runs: dict[str, NodeRun]) -> None:
    leave_out_failures(baseline, runs, "on clean data that comes in two loads")


def _rows_by_hour(db: Database, baseline: Baseline) -> set[tuple[str, float, int]]:
    """For microbatch models and what they read: the node, an hour of event time, and its number of rows."""
    project, found = baseline.project, set()
    batched = [node for node in project.in_order(baseline.scope.nodes) if node.is_microbatch]
    for node in project.in_order({node_id for model in batched for node_id in (model.id, *model.parents)}):
        if node.event_time and node.relation:
            hour = f"date_trunc('hour', cast({node.event_time} as timestamp))"
            counts = f"(select {hour} as event_hour, count(*) as n from {node.relation} group by 1) as dyetest_hours"
            with suppress(duckdb.Error):  # A model that could not be built is left out for that.
                query = f"select epoch(event_hour), n from {db.at_hand(counts, 'hours')} where isfinite(event_hour)"
                found |= {(node.id, *row) for row in db.local.execute(query).fetchall()}
    return found
