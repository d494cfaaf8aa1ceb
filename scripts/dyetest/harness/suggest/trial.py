"""From a graded run to proven suggestions: the proposals are added to a shadow of the project, and graded in turn."""

from dataclasses import dataclass, replace

from dyetest.common.errors import ConfigError
from dyetest.common.scratch import scratch_space
from dyetest.common.sql import Connection, find_column
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import ALL_TESTS
from dyetest.harness.model.plans import Request
from dyetest.harness.model.results import DETECTED, FaultResult, LeftOut, Results, Suggestion
from dyetest.harness.planner.roles import infer_roles
from dyetest.harness.runner.grading import Grading, Job
from dyetest.harness.runner.runner import open_runner, schedule
from dyetest.harness.scoring.summary import Tally
from dyetest.harness.suggest.changes import Changes
from dyetest.harness.suggest.choice import choose
from dyetest.harness.suggest.dialects import in_dialect
from dyetest.harness.suggest.for_tables import propose
from dyetest.harness.suggest.proposals import Proposal, named

_TAG = "dyetest_candidate"
_LATE_BEYOND = 1


@dataclass(frozen=True)
class Gaps:
    """What to improve on: one suite's missed and late faults."""

    suite: str
    tags: tuple[str, ...]
    """What puts a new test into that suite."""
    faults: list[FaultResult]


def find_gaps_to_close(job: Job, grading: Grading) -> Gaps:
    project, suites = grading.baseline.project, grading.baseline.scope.suites
    suite = next(iter(suites))
    tagged = [node.rule.tags for node in project.in_order(suites[suite]) if node.rule]
    inside = set.intersection(*map(set, tagged)) if tagged else set()
    outside = {
        tag for node in project.nodes.values() if node.rule and node.id not in suites[suite] for tag in node.rule.tags
    }
    tags = () if suite == ALL_TESTS else tuple(sorted(inside - outside)[:1])
    # A new test can only join a suite that goes by a tag. Otherwise every test counts.
    suite = suite if tags else ALL_TESTS
    limit = job.options.get("max_lag")
    limit = _LATE_BEYOND if limit is None else limit
    verdicts = [(fault, fault.suites[suite]) for fault in grading.results.faults]
    return Gaps(
        suite,
        tags,
        [f for f, v in verdicts if v.outcome == "missed" or (v.outcome in DETECTED and (v.lag or 0) > limit)],
    )


def propose_for(db: Connection, baseline: Baseline, request: Request, faults: list[FaultResult]) -> list[Proposal]:
    """Tests that might notice these faults. It runs in a worker."""
    gaps: dict[str, set[str | None]] = {}
    for fault in faults:
        name = baseline.scope.aliases[fault.input]
        named_columns = (fault.definition.get(role, "") for role in ("column", "other"))
        gaps.setdefault(name, set()).update(find_column(baseline.tables[name].columns, one) for one in named_columns)
    proposals = propose(db, baseline, infer_roles(db, baseline, request.config), gaps) if gaps else []
    shown = [proposal for proposal in proposals if request.samples or not proposal.shows_values]
    return shown if baseline.dialect == "duckdb" else in_dialect(shown, baseline.dialect)


def suggest_tests(job: Job, grading: Grading, gaps: Gaps, proposals: list[Proposal], seconds: float | None) -> Changes:
    """Notes the suggestions in the results, and returns them as changes to the project."""
    results = grading.results
    proven = _try(job, grading, gaps, proposals, seconds) if proposals else []
    changes, taken = (
        Changes(job.dbt.project_dir, grading.baseline),
        {node.name for node in grading.baseline.project.nodes.values()},
    )
    results.suggestions = []
    order = {fault.name: position for position, fault in enumerate(gaps.faults)}
    for proposal, catches in choose(proven):
        final = named(replace(proposal, tags=gaps.tags), taken)
        suggestion = Suggestion(
            name=final.name or final.test,
            input=final.input,
            column=final.column,
            says=final.says,
            yaml=changes.add(final),
            catches=sorted(catches, key=order.__getitem__),
        )
        results.suggestions.append(suggestion)
    caught = {name for suggestion in results.suggestions for name in suggestion.catches}
    results.uncaught = [
        f.name for f in gaps.faults if f.name not in caught and f.suites[gaps.suite].outcome == "missed"
    ]
    results.suggestions.sort(key=lambda suggestion: -len(suggestion.catches))
    return changes


def _try(
    job: Job, grading: Grading, gaps: Gaps, proposals: list[Proposal], seconds: float | None
) -> list[tuple[Proposal, set[str]]]:
    """The proposals that pass on clean data and on every benign change, each with the faults that it notices."""
    changes, tried = Changes(job.dbt.project_dir, grading.baseline), {}
    for number, proposal in enumerate(proposals):
        try:
            changes.add(replace(proposal, name=f"{_TAG}_{number}", tags=(_TAG,)))
            tried[f"{_TAG}_{number}"] = proposal
        except ConfigError as error:
            entry = LeftOut(name=proposal.input, what="suggestions for", reason=str(error))
            grading.results.left_out += [entry] * (entry not in grading.results.left_out)
    if not tried:
        return []
    wanted = {fault.name for fault in gaps.faults}
    faults = [fault for fault in grading.plan.faults if fault.name in wanted]
    config = grading.plan.as_config(job.request.config).model_copy(
        update={"suites": [f"tag:{_TAG}"], "checkers": [], "faults": faults}
    )
    request = replace(
        job.request,
        config=config,
        sweep=False,
        max_faults=None,
        select=[],
        state=None,
        old_faults=[],
        only=None,
        next_batch=False,
        tests_only=True,
    )
    with scratch_space() as scratch:
        changes.shadow(scratch / "project")
        options = replace(job.dbt, shadow_dir=scratch / "project")
        with open_runner(options, job.jobs, seconds, job.prefixed("Trying tests: ")) as runner:
            baseline, plan = runner.prepare(request, strict=False)
            experiments = [replace(one, samples=False) for one in schedule(plan, request)]
            # Benign changes go first: without all of them, nothing is proven.
            tally = Tally(baseline, sorted(experiments, key=lambda one: one.change not in plan.benign))
            runner.run(tally, job.seconds_each(baseline))
    if len(tally.benign) < len(plan.benign):
        raise ConfigError("The time limit passed before any test was proven. Raise --time-limit.")
    return _proven(tally.results(0, []), gaps, tried)


def _proven(trial: Results, gaps: Gaps, tried: dict[str, Proposal]) -> list[tuple[Proposal, set[str]]]:
    sound = set(next(iter(trial.suites.values())).tests)
    sound -= {test for change in trial.benign for test in [*change.fired, *change.errors]}
    unproven = {change.input for change in trial.benign if change.input in change.errors}
    before = {fault.name: fault.suites[gaps.suite].lag for fault in gaps.faults}
    catches: dict[str, set[str]] = {
        test: set() for test in tried if test in sound and tried[test].input not in unproven
    }
    for fault in trial.faults:
        for test in fault.alarms.keys() & catches.keys():
            if (lag := before[fault.name]) is None or fault.alarms[test].lag < lag:
                catches[test].add(fault.name)
    return [(tried[test], faults) for test, faults in catches.items() if faults]
