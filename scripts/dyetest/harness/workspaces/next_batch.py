"""A clean build in two loads, so that a fault can arrive in the newest, on top of the state before."""

from collections.abc import Callable, Mapping, Set
from dataclasses import replace
from datetime import timedelta

import duckdb

from dyetest.common.sql import Connection
from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline, Draft
from dyetest.harness.model.loads import Load
from dyetest.harness.model.reading import stamps_of
from dyetest.harness.model.records import NodeRun
from dyetest.harness.workspaces.clean_build import leave_out_failures
from dyetest.harness.workspaces.workspace import Workspace

TwoLoads = Callable[[Connection, Baseline, Set[str]], tuple[Load, Load]]
"""Finds the inputs before their newest load, and with it. It is told which models have a history of their own."""


def build_in_two_loads(
    workspace: Workspace, db: Database, baseline: Draft, loads: TwoLoads, own_tables: Mapping[str, str]
) -> dict[str, NodeRun]:
    """After a build from scratch. `own_tables` has the user's table of each model. Returns the second load's runs."""
    project, clock, models = baseline.project, baseline.clock, baseline.incremental_models()
    baseline.first_runs.update(baseline.runs)
    own = {}
    for node in (node for node in models if node.id in own_tables):
        if (rows := _rows_of_history(db, node, own_tables[node.id])) > db.most_rows:
            reason = f"it has history that its inputs lack, in {rows:,} rows: too many to copy. Try --no-next-batch"
            baseline.scope.leave_out(project, {node.id}, reason)
        elif rows:
            own[node.id] = own_tables[node.id]
    models = baseline.incremental_models()
    with workspace.clean_attached(db):
        before, whole = loads(db.local, baseline, own.keys())
    rebuilt = {
        node.id: db.stored(f"select * from {node.relation}", f"rebuilt_{number}")
        for number, node in enumerate(models)
        if node.id in own
    }
    ids = {node.id for node in models}
    reached = ids.union(node.id for node in baseline.below(baseline.ids_of(before.rows) | ids))
    # A model may tell new rows from old ones by the time at which it loaded them.
    then = min(before.at or clock.now, clock.now - timedelta(minutes=1))
    with workspace.dbt.at(replace(clock, now=then, event_times=(None, before.at))):
        first = workspace.load(db, before.rows, project.in_order(reached & (ids | project.above(ids))), ids)
    known = len(baseline.scope.left_out)
    leave_out_failures(baseline, first, "without the newest load, which faults arrive in. Try --no-next-batch")
    for entry in baseline.scope.left_out[known:]:
        entry.broken = False  # The user's own build has its earlier loads.
    earlier = {}
    for number, node in enumerate(node for node in models if node.id in baseline.scope.nodes):
        if node.id in own:
            history = db.stored(_before_the_newest(db, baseline, node, own[node.id], rebuilt[node.id]))
            workspace.put(db, node, history)
        earlier[node.id] = workspace.keep(db, f"select * from {node.relation}", f"earlier_{number}")
    clock.event_times = before.at, whole.at
    newest = {name: select for name, select in whole.rows.items() if name in baseline.scope.inputs}
    second = workspace.load(db, newest, project.in_order(reached & baseline.scope.nodes), set())
    baseline.runs.update(second)
    baseline.earlier.update(earlier)
    baseline.first_load.update(before.rows)
    baseline.with_history.update(own.keys() & earlier.keys())
    return second


def judge_second_load(baseline: Draft, runs: dict[str, NodeRun]) -> None:
    red_before = {node for node in runs if baseline.first_runs.get(node, NodeRun()).status != "ok"}
    leave_out_failures(baseline, {node: runs[node] for node in red_before}, "on clean data")
    known = len(baseline.scope.left_out)
    leave_out_failures(baseline, runs, "on clean data that comes in two loads, as `dyetest incremental` shows")
    for entry in baseline.scope.left_out[known:]:
        entry.broken = False  # It passes after a full refresh, so the user's own build may have it.


def _rows_of_history(db: Database, node: Node, own: str) -> int:
    """Those of the user's table, if it has more than the inputs give, as it does behind a landing table. Else 0."""
    try:
        if db.columns(own).keys() != db.columns(str(node.relation)).keys():
            return 0
        theirs, ours = (int(db.fetch(f"select count(*) from {table}")[0][0]) for table in (own, node.relation))
    except duckdb.Error:
        return 0  # It was never built, or this role can't read it.
    return theirs if theirs > ours else 0


def _before_the_newest(db: Database, baseline: Baseline, node: Node, own: str, rebuilt: str) -> str:
    """The user's rows, less those that the newest load brings, which their last build may have taken already."""
    types = db.measure(rebuilt).columns
    names = types.keys() - stamps_of(baseline, node, types)
    hashes = [db.row_hash(db.measure(table).columns, names, types) for table in (own, rebuilt, str(node.relation))]
    newest = f"select {hashes[1]} from {rebuilt} where {hashes[2]} not in (select {hashes[2]} from {node.relation})"
    return f"select * from {own} where {hashes[0]} not in ({newest})"
