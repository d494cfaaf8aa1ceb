"""A second clean build, with the inputs in reverse order and other random numbers, shows what varies by itself."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import duckdb

from dyetest.common.sql import Columns
from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.execute.replay import Replay
from dyetest.harness.execute.ties import tie_breaks
from dyetest.harness.model.baseline import Baseline, Draft
from dyetest.harness.model.change import Patch
from dyetest.harness.model.clock import USES_CHANCE, Clock
from dyetest.harness.model.reading import reads_no_data
from dyetest.harness.model.records import PROJECT_HOOKS, NodeRun
from dyetest.harness.model.variation import Variation, VaryingColumn
from dyetest.harness.workspaces.clean_build import leave_out_failures
from dyetest.harness.workspaces.workspace import Workspace

_MOST_VARYING_ROWS = 10_000


Judge = Callable[[Draft, dict[str, NodeRun]], None]
"""Leaves out what failed in the second build."""


def check_with_dbt(workspace: Workspace, judge: Judge) -> Draft:
    draft = workspace.baseline.draft()
    with workspace.dbt.at(_other_chance(draft.clock)), workspace.opened() as db:
        for patch in _other_builds(db, draft):
            runs = workspace.build(db, patch)
            draft.runs.update(
                {hook: runs[hook] for hook in runs.keys() & PROJECT_HOOKS if runs[hook].status == "error"}
            )
            judge(draft, runs)
            with workspace.clean_attached(db):
                _note_what_varies(db, draft, runs)
    return draft


def check_by_replay(replay: Replay, judge: Judge) -> Draft | None:
    draft = replay.baseline.draft()
    if any(draft.run_of(hook).hooks for hook in PROJECT_HOOKS):
        return None  # A hook may fail when it runs again.
    with replay.at(_other_chance(draft.clock)) as db:
        for patch in _other_builds(db, draft):
            runs = replay.rebuild(patch)
            judge(draft, runs)
            _note_what_varies(db, draft, runs)
    return replace(draft, was_replayed=True)


def _other_builds(db: Database, draft: Draft) -> Iterator[Patch]:
    yield _reversed_inputs(draft)
    if seeding := replace(_other_chance(draft.clock), uses_chance=True).preamble:
        usual, db.preamble = db.preamble, seeding
        try:
            yield from tie_breaks(db, draft)
        finally:
            db.preamble = usual


def leave_out_unsteady(draft: Draft, runs: dict[str, NodeRun]) -> None:
    leave_out_failures(draft, runs, "in a second clean build, with the inputs in reverse order")


def _other_chance(clock: Clock) -> Clock:
    return replace(clock, seed=-clock.seed / 3)


def _reversed_inputs(baseline: Baseline) -> Patch:
    selects = {
        name: f"select * exclude (dyetest_position) from (select *, row_number() over () as dyetest_position "
        f"from {baseline.tables[name].source}) order by dyetest_position desc"
        for name in baseline.topmost_inputs()
    }
    return Patch(selects)


def _note_what_varies(db: Database, baseline: Draft, runs: dict[str, NodeRun]) -> None:
    for node in baseline.project.in_order(runs.keys() & baseline.contents.keys() & baseline.scope.nodes):
        if variation := _variation(db, baseline, node, baseline.variations.get(node.id)):
            baseline.variations[node.id] = variation


def _variation(db: Database, baseline: Baseline, node: Node, known: Variation | None) -> Variation | None:
    """It takes in what is `known` from other builds."""
    first, copy, built = baseline.contents[node.id], baseline.copies.get(node.id), str(node.relation)
    second = db.measure(built, first)
    if second.reads_like(first) or (known and known.steady_digest is None):
        return None
    sql = "\n".join(baseline.run_of(one).sql for one in [node.id, *baseline.project.above([node.id])])
    variation = Variation((first.rows or 0, second.rows or 0), bool(USES_CHANCE.search(sql)))
    if not copy or None in (first.rows, second.rows) or first.shape != second.shape:
        return replace(variation, is_comparable=False)

    def digest(source: str, names: Collection[str]) -> int | None:
        return db.measure(source, first, frozenset(first.columns) - set(names)).digest

    def agree(names: Collection[str]) -> bool:
        return digest(copy, names) == digest(built, names)

    unsteady = {*known.columns, *known.stamps} if known else set()
    others = {name: own for name, own in first.columns.items() if name not in unsteady}
    steady = _steady_columns(others, agree) if first.rows == second.rows else []
    variation.steady_digest = digest(copy, steady) if first.rows == second.rows else None
    varying = {name: own for name, own in first.columns.items() if name not in steady}
    variation.stamps = frozenset(name for name in varying if reads_no_data(baseline, node.id, name))
    varying = {name: own for name, own in varying.items() if name not in variation.stamps}
    try:
        before, after = (db.totals(source, varying) if varying else {} for source in (copy, built))
        for name in varying:
            # A row that differs is counted on both sides.
            most = 2 * min(variation.row_counts[0] // 3, _MOST_VARYING_ROWS)
            rows = db.row_difference(copy, built, first.columns, [*steady, name], most)
            (filled, total), (filled_again, total_again) = before[name], after[name]
            sums = None if total is None or total_again is None else (total, total_again)
            if known and (seen := known.columns.get(name)):
                is_alike = known.steady_digest == variation.steady_digest
                rows = seen.rows | rows if is_alike and seen.rows is not None and rows is not None else None
                sums = max(filter(None, [sums, seen.sums]), key=lambda pair: abs(pair[0] - pair[1]), default=None)
            is_few = rows is not None and sum(map(abs, rows.values())) <= most
            variation.columns[name] = VaryingColumn(rows if is_few else None, (filled, filled_again), sums)
    except duckdb.Error:
        variation.is_comparable = False
    return variation


def _steady_columns(columns: Columns, agree: Callable[[Collection[str]], bool]) -> list[str]:
    """As many columns as can be found on which two builds with the same number of rows `agree`."""
    steady = [name for name in columns if agree([name])]
    if agree(steady):
        return steady
    # Such as a row number: the same values, given to other rows.
    lone = next((name for name in steady if agree(set(steady) - {name})), None)
    kept = [name for name in steady if name != lone] if lone else []
    for name in [] if lone else reversed(steady):
        kept += [name] if agree([*kept, name]) else []
    return kept
