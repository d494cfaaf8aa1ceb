"""From what the loads did to each model's result. Nothing here touches a database."""

from dyetest.common.text import counted
from dyetest.dbt.graph import Node
from dyetest.harness.incremental.causes import cause_of
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Promise
from dyetest.harness.model.differences import LoadTrial
from dyetest.harness.model.verdicts import IncrementalResult, Tolerance
from dyetest.harness.scoring.damage import effect_of, impact_of
from dyetest.harness.scoring.outcomes import alarms_of
from dyetest.harness.scoring.waivers import waiver_of_model, waiver_to_paste_for

_TOLERANCES = {
    "updates": ("Rows that change are taken in.", "Changes to old rows are not taken in."),
    "deletes": ("Deleted rows are removed.", "Deleted rows stay."),
    "null_keys": ("A row with a NULL key is loaded once.", "A row with a NULL key is added again by each run."),
}
_UPDATES_OF_A_HISTORY = ("The tests stay green when rows change.", "A test fails once rows change.")


def judge(baseline: Baseline, model: Node, trial: LoadTrial | None, promise: Promise) -> IncrementalResult:
    result = IncrementalResult(model=model.name, outcome="unknown", file=model.file)
    if trial is None:
        result.doubt = _why_not_tried(baseline, model)
    elif trial.doubt:
        result.doubt = f"{trial.doubt} {trial.seen.note or ''}".strip()
    else:
        result.compared, result.tolerances = trial.is_compared, _tolerances(trial, promise)
        untried = {kind for kind, value in promise if value} - {one.kind for one in result.tolerances}
        if trial.has_trouble:
            _describe(baseline, trial, result)
        elif untried:
            result.doubt = f"dyetest.yml promises `{min(untried)}`, which can't be tried on this model and its data."
        else:
            result.outcome, result.loads = "same", trial.loads
    if result.outcome != "same":
        result.waived, result.waiver = waiver_of_model(baseline, model.name), waiver_to_paste_for(model.name)
    return result


def _describe(baseline: Baseline, trial: LoadTrial, result: IncrementalResult) -> None:
    seen, project = trial.seen, baseline.project
    result.outcome, result.loads = "crashed" if trial.crashed else "differs", trial.loads
    result.cause, result.line = cause_of(baseline, trial)
    result.alarms = alarms_of(baseline, seen, project.lags([trial.model]))
    result.errors = {project.nodes[node].name: run.message for node, run in seen.runs.items() if run.status == "error"}
    if found := trial.mismatch:
        result.rows_lost, result.rows_gained, result.columns = found.rows_lost, found.rows_gained, found.columns
        result.rows_changed = min(found.rows_lost - found.keys_lost, found.rows_gained - found.keys_gained)
        result.difference, result.impact = seen.differences.get(trial.model), impact_of(baseline, seen)
        result.effect = effect_of(seen, result.impact)


def _tolerances(trial: LoadTrial, promise: Promise) -> list[Tolerance]:
    found = []
    if trial.late_days:
        taken, lost = trial.late_days
        says = f"Rows up to {counted(taken, 'day')} late are taken in."
        if lost and taken and lost == taken + 1:
            says = f"Rows more than {counted(taken, 'day')} late are lost."
        elif lost:
            says = f"Rows that are {counted(lost, 'day')} late are lost."
        found.append(
            Tolerance(kind="late_days", holds=not lost, days=taken, says=says, promised=bool(promise.late_days))
        )
    for kind, holds in trial.tolerated.items():
        says = (_TOLERANCES[kind] if trial.is_compared else _UPDATES_OF_A_HISTORY)[not holds]
        found.append(Tolerance(kind=kind, holds=holds, says=says, promised=getattr(promise, kind)))
    return found


def _why_not_tried(baseline: Baseline, model: Node) -> str:
    for entry in baseline.scope.left_out:
        if model.name in (entry.name, *entry.below) and entry.what != "hook":
            return f"{entry.name} was left out: {entry.reason[:300].rstrip('.')}."
    return "It reads no seed or source whose rows could be cut into loads."
