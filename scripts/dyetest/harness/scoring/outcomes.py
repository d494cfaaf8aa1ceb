"""From a change and its trial to outcomes, detectors and lags. Nothing here touches a database."""

from collections.abc import Set
from functools import singledispatch

from dyetest.common.text import unified_diff
from dyetest.harness.changes.benign import Benign
from dyetest.harness.changes.faults import Injection
from dyetest.harness.changes.mutants import Mutant
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Change
from dyetest.harness.model.kinds import KINDS
from dyetest.harness.model.records import Trial
from dyetest.harness.model.scope import places
from dyetest.harness.model.verdicts import Alarm, BenignResult, ChangeResult, FaultResult, Fired, MutantResult, Verdict
from dyetest.harness.scoring.damage import damage_of, effect_of, impact_of, likelihood_of
from dyetest.harness.scoring.doubts import may_reach_unseen, open_doubt, open_verdict, silent_verdict
from dyetest.harness.scoring.routing import route
from dyetest.harness.scoring.waivers import waiver_of, waiver_of_mutant


@singledispatch
def grade(change: Change, baseline: Baseline, trial: Trial) -> ChangeResult | BenignResult:
    raise TypeError(f"There is no way to grade {change.id}.")


@grade.register
def _grade_fault(change: Injection, baseline: Baseline, trial: Trial) -> FaultResult:
    fault, project = change.fault, baseline.project
    result = FaultResult(
        **dict(_judged(change, baseline, trial))
        | {"story": fault.story(), "likelihood": likelihood_of(baseline, fault)},
        kind=fault.kind,
        input=fault.input,
        rows=trial.rows,
        column=fault.column,
        gap=fault.gap.title,
        fix=fault.fix,
        dimension=KINDS[fault.kind].gap.dimension,
        definition=fault.definition(),
        sql=trial.sql or None,
    )
    own = project.names(baseline.ids_of(change.inputs[:1]))
    result.differences = {fault.input if name in own else name: rows for name, rows in result.differences.items()}
    if fault.repair_at and (repair_at := places(project).get(fault.repair_at)):
        ran, lags = (
            {node.name: node for node in project.in_order(set(trial.runs))},
            project.lags(baseline.roots_of(change)),
        )
        for verdict in [result, *result.suites.values()]:
            verdict.routing = route(project, ran.get(verdict.detector or ""), lags, repair_at)
    result.waived = waiver_of(baseline, result)
    return result


@grade.register
def _grade_mutant(change: Mutant, baseline: Baseline, trial: Trial) -> MutantResult:
    (model,) = baseline.project.in_order(change.models)
    result = MutantResult(
        **dict(_judged(change, baseline, trial)) | {"story": change.story, "likelihood": change.likelihood},
        model=model.name,
        operator=change.operator,
        file=model.file,
        line=change.line,
        patch=unified_diff(model.file, change.before, change.after),
    )
    if change.red_unit_tests and result.outcome in ("missed", "inert"):
        for verdict in [result, *result.suites.values()]:
            verdict.left_out = [*verdict.left_out, *change.red_unit_tests]
            verdict.doubt = verdict.doubt or (
                f"The unit test {change.red_unit_tests[0]} might notice it, but fails on today's SQL. "
                "Fix that and run again."
            )
    result.waived = waiver_of_mutant(baseline, result)
    return result


def _judged(change: Change, baseline: Baseline, trial: Trial) -> ChangeResult:
    baseline = (trial.build == "full_refresh" and baseline.refreshed) or baseline
    project, served, roots = baseline.project, baseline.scope.served & baseline.scope.nodes, baseline.roots_of(change)
    lags, inputs = project.lags(roots), baseline.ids_of(change.inputs)
    units = [test for test in change.unit_tests if test.id in trial.failed_unit_tests]
    lags |= {test.id: lags[test.model] for test in units}
    # A served input has readers of its own, so corrupting it is damage even if no other model changes.
    is_served = bool(served & inputs and trial.rows)
    verdicts = {
        name: _verdict(baseline, trial, lags, tests, is_served) for name, tests in baseline.scope.suites.items()
    }
    changed = sorted(trial.changed, key=lambda model: (lags[model], _name(baseline, model)))
    furthest = max(changed, key=lambda model: (model in served, lags[model]), default=None)
    counts = {
        model: content.rows for model, content in baseline.contents.items() if project.nodes[model].is_stored_model
    }
    result = ChangeResult(
        **dict(next(iter(verdicts.values()))),
        name=change.name,
        changed=[_name(baseline, model) for model in changed],
        suites=verdicts,
        build=trial.build,
        furthest=furthest and _name(baseline, furthest),
        furthest_lag=lags[furthest] if furthest else None,
        row_counts={}
        if trial.ended or trial.doubt
        else {_name(baseline, model): rows for model, rows in (counts | trial.row_counts).items()},
        alarms={test.name: Alarm(status="fail", lag=lags[test.id]) for test in units}
        | alarms_of(baseline, trial, lags),
        errors=_errors(baseline, trial),
        differences={_name(baseline, node): rows for node, rows in trial.differences.items()},
        sampled=trial.is_sampled,
        on_whole_data=project.names(trial.settled),
        engine=trial.engine,
        slow_because=trial.slow_because,
        note=trial.note,
    )
    is_unseen = (bool(trial.rows) and may_reach_unseen(baseline, trial)) or not trial.open.keys().isdisjoint(roots)
    is_unseen |= bool(trial.doubt)
    if served & trial.changed or is_served:
        result.served = "changed"
    elif served & trial.runs.keys():
        result.served = "not_built"
    elif served & trial.unsure or trial.ended or is_unseen:
        result.served = "unknown"
    result.impact = impact_of(baseline, trial)
    result.damage, result.effect = damage_of(result.impact, trial, served, is_unseen), effect_of(trial, result.impact)
    return result


@grade.register
def _grade_benign(change: Benign, baseline: Baseline, trial: Trial) -> BenignResult:
    lags = baseline.project.lags(baseline.roots_of(change))
    # A period that has not begun yet is our doing, so a test that looks at the clock is right to object.
    excused = baseline.reading_the_clock() if change.in_the_future else set()
    suites = {
        name: Fired(fired=[_name(baseline, test) for test in _fired(baseline, trial, lags, tests - excused)])
        for name, tests in baseline.scope.suites.items()
    }
    # With no rows it could not be made, so no test has seen it.
    errors = {change.input: trial.note} if trial.note and (trial.ended or not trial.rows) else _errors(baseline, trial)
    fired = next(iter(suites.values())).fired
    return BenignResult(
        name=change.kind,
        input=change.input,
        fired=fired,
        suites=suites,
        errors=errors,
        not_evaluated=baseline.project.names(trial.open.keys() - excused),
        engine=trial.engine,
        alarms=alarms_of(baseline, trial, lags),
        differences={_name(baseline, node): rows for node, rows in trial.differences.items()},
    )


def _verdict(baseline: Baseline, trial: Trial, lags: dict[str, int], tests: Set[str], is_served: bool) -> Verdict:
    if trial.ended:
        return Verdict(outcome="timeout")
    if trial.doubt:
        return Verdict(outcome="unknown", doubt=trial.doubt)
    if not trial.rows:
        return open_verdict(baseline, trial, tests) or Verdict(outcome="not_injected")
    if any(run.status == "timeout" for test, run in trial.runs.items() if test in tests):
        return Verdict(outcome="timeout")
    if fired := _fired(baseline, trial, lags, tests):
        failed = any(_has_failed(trial, test) for test in fired)
        names = [_name(baseline, test) for test in fired]
        verdict = Verdict(outcome="caught" if failed else "warned", detector=names[0], lag=lags[fired[0]], fired=names)
        sooner = [test for test in trial.open.keys() & tests if lags[test] < lags[fired[0]] or not failed]
        verdict.doubt = open_doubt(baseline, trial, sooner, "too") if sooner else None
        return verdict
    if doubt := open_verdict(baseline, trial, tests):
        return doubt
    others = baseline.project.of_kind("test") - tests
    if errored := [node for node, run in trial.runs.items() if run.status == "error" and node not in others]:
        first = min(errored, key=lambda node: (node not in lags, lags.get(node), node in tests, _name(baseline, node)))
        return Verdict(outcome="crashed", detector=_name(baseline, first), lag=lags.get(first))
    return silent_verdict(baseline, trial, tests, bool(trial.changed) or is_served)


def _fired(baseline: Baseline, trial: Trial, lags: dict[str, int], tests: Set[str]) -> list[str]:
    """Least lag first, then unit tests, which dbt runs before their model, then errors, then by name."""
    units = trial.failed_unit_tests
    fired = [test for test, run in trial.runs.items() if test in tests and run.status in ("fail", "warn")]
    return sorted(
        [*units, *fired],
        key=lambda test: (lags[test], test not in units, not _has_failed(trial, test), _name(baseline, test)),
    )


def _has_failed(trial: Trial, test: str) -> bool:
    return test in trial.failed_unit_tests or trial.runs[test].status == "fail"


def alarms_of(baseline: Baseline, trial: Trial, lags: dict[str, int]) -> dict[str, Alarm]:
    return {
        _name(baseline, test): Alarm(
            status=run.status,
            lag=lags[test],
            reads=baseline.project.names(baseline.project.nodes[test].parents & lags.keys()),
            failures=run.failures,
            failing_rows=trial.failing_rows.get(test),
        )
        for test, run in trial.runs.items()
        if run.status == "fail" or run.status == "warn"
    }


def _errors(baseline: Baseline, trial: Trial) -> dict[str, str]:
    return {
        _name(baseline, node): run.message for node, run in trial.runs.items() if run.status in ("error", "timeout")
    }


def _name(baseline: Baseline, node_id: str) -> str:
    node = baseline.project.nodes.get(node_id) or baseline.project.unit_tests.get(node_id)
    return node.name if node else node_id
