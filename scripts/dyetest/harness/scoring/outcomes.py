"""From a change and its trial to outcomes, detectors and lags. Nothing here touches a database."""

from collections.abc import Set
from functools import singledispatch

from dyetest.harness.changes.benign import Benign
from dyetest.harness.changes.faults import Injection
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Change
from dyetest.harness.model.kinds import KINDS
from dyetest.harness.model.records import Trial
from dyetest.harness.model.results import Alarm, BenignResult, FaultResult, Fired, Verdict
from dyetest.harness.model.scope import places
from dyetest.harness.scoring.damage import damage_of, effect_of, impact_of, likelihood_of
from dyetest.harness.scoring.doubts import may_reach_unseen, open_doubt, open_verdict, silent_verdict
from dyetest.harness.scoring.routing import route
from dyetest.harness.scoring.waivers import waiver_of


@singledispatch
def grade(change: Change, baseline: Baseline, trial: Trial) -> FaultResult | BenignResult:
    raise TypeError(f"There is no way to grade {change.id}.")


@grade.register
def _grade_fault(change: Injection, baseline: Baseline, trial: Trial) -> FaultResult:
    baseline = (trial.build == "full_refresh" and baseline.refreshed) or baseline
    fault, project, served = change.fault, baseline.project, baseline.scope.served & baseline.scope.nodes
    roots = baseline.roots_of(change)
    lags, own = project.lags(roots), baseline.ids_of(change.inputs[:1])
    verdicts = {name: _verdict(baseline, trial, lags, tests) for name, tests in baseline.scope.suites.items()}
    if fault.repair_at and (repair_at := places(project).get(fault.repair_at)):
        ran = {node.name: node for node in project.in_order(set(trial.runs))}
        for verdict in verdicts.values():
            verdict.routing = route(project, ran.get(verdict.detector or ""), lags, repair_at)
    changed = sorted(trial.changed, key=lambda model: (lags[model], _name(baseline, model)))
    furthest = max(changed, key=lambda model: (model in served, lags[model]), default=None)
    counts = {
        model: content.rows for model, content in baseline.contents.items() if project.nodes[model].is_stored_model
    }
    result = FaultResult(
        **dict(next(iter(verdicts.values()))),
        name=fault.name,
        kind=fault.kind,
        input=fault.input,
        rows=trial.rows,
        changed=[_name(baseline, model) for model in changed],
        suites=verdicts,
        build=trial.build,
        column=fault.column,
        gap=fault.gap.title,
        fix=fault.fix,
        dimension=KINDS[fault.kind].gap.dimension,
        story=fault.story(),
        furthest=furthest and _name(baseline, furthest),
        furthest_lag=lags[furthest] if furthest else None,
        row_counts={}
        if trial.ended or trial.doubt
        else {_name(baseline, model): rows for model, rows in (counts | trial.row_counts).items()},
        alarms=alarms_of(baseline, trial, lags),
        errors=_errors(baseline, trial),
        differences={
            fault.input if node in own else _name(baseline, node): rows for node, rows in trial.differences.items()
        },
        sampled=trial.is_sampled,
        on_whole_data=project.names(trial.settled),
        engine=trial.engine,
        slow_because=trial.slow_because,
        note=trial.note,
        definition=fault.definition(),
        sql=trial.sql or None,
    )
    is_unseen = (bool(trial.rows) and may_reach_unseen(baseline, trial)) or not trial.open.keys().isdisjoint(roots)
    is_unseen |= bool(trial.doubt)
    if served & trial.changed or (served & roots and trial.rows):
        result.served = "changed"
    elif served & trial.runs.keys():
        result.served = "not_built"
    elif served & trial.unsure or trial.ended or is_unseen:
        result.served = "unknown"
    result.impact = impact_of(baseline, trial)
    result.damage, result.likelihood = (
        damage_of(result.impact, trial, served, is_unseen),
        likelihood_of(baseline, fault),
    )
    result.effect = effect_of(trial, result.impact)
    result.waived = waiver_of(baseline, result)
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


def _verdict(baseline: Baseline, trial: Trial, lags: dict[str, int], tests: Set[str]) -> Verdict:
    if trial.ended:
        return Verdict(outcome="timeout")
    if trial.doubt:
        return Verdict(outcome="unknown", doubt=trial.doubt)
    if not trial.rows:
        return open_verdict(baseline, trial, tests) or Verdict(outcome="not_injected")
    if any(run.status == "timeout" for test, run in trial.runs.items() if test in tests):
        return Verdict(outcome="timeout")
    if fired := _fired(baseline, trial, lags, tests):
        failed = any(trial.runs[test].status == "fail" for test in fired)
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
    # A served input has readers of its own, so corrupting it is damage even if no other model changes.
    served_input = any(lags.get(model) == 0 for model in baseline.scope.served)
    return silent_verdict(baseline, trial, tests, bool(trial.changed or served_input))


def _fired(baseline: Baseline, trial: Trial, lags: dict[str, int], tests: Set[str]) -> list[str]:
    """Least lag first, then errors before warnings, then by name."""
    fired = [test for test, run in trial.runs.items() if test in tests and run.status in ("fail", "warn")]
    return sorted(fired, key=lambda test: (lags[test], trial.runs[test].status != "fail", _name(baseline, test)))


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
    node = baseline.project.nodes.get(node_id)
    return node.name if node else node_id
