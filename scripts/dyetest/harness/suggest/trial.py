"""From a graded run to proven suggestions: the proposals are added to a shadow of the project, and graded in turn."""

from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from dyetest.common.errors import ConfigError
from dyetest.common.scratch import scratch_space
from dyetest.common.sql import Connection
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import ALL_TESTS, Fault
from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.model.kinds import KINDS, LATE, OUTAGE
from dyetest.harness.model.plans import Request
from dyetest.harness.model.results import Finding, Results
from dyetest.harness.model.suggestions import Suggestion
from dyetest.harness.model.verdicts import DETECTED, FaultResult
from dyetest.harness.planning.ownership import find_owners
from dyetest.harness.planning.roles import infer_roles
from dyetest.harness.run.grading import Grading, Job
from dyetest.harness.run.runner import schedule
from dyetest.harness.sampling.summary import inputs_seen_in_part
from dyetest.harness.scoring.damage import COSMETIC
from dyetest.harness.scoring.findings import share_with
from dyetest.harness.scoring.summary import Tally
from dyetest.harness.suggest.changes import Changes
from dyetest.harness.suggest.choice import Proven, choose, noticed_when_held_out
from dyetest.harness.suggest.dialects import in_dialect
from dyetest.harness.suggest.edits import Edits
from dyetest.harness.suggest.for_columns import HANDFUL
from dyetest.harness.suggest.for_tables import propose
from dyetest.harness.suggest.listed_values import may_be_shown
from dyetest.harness.suggest.nearly_met import nearly_met
from dyetest.harness.suggest.proposals import Proposal, Wishes, named

_TAG = "dyetest_candidate"
_WORTH_OF_AN_OUTAGE = 1.5
_WORTH_OF_AN_EARLIER_NOTICE = 0.2


@dataclass(frozen=True)
class Gaps:
    """What to improve on: one suite's misses that do damage, and with --max-lag the faults that it notices late."""

    suite: str
    tags: tuple[str, ...]
    """What puts a new test into that suite."""
    faults: list[FaultResult]
    worth: dict[str, float]
    """Of noticing each of them."""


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
    worth = {}
    for fault in (fault for fault in grading.results.faults if not fault.waived):
        verdict, damage = fault.suites[suite], 1 if fault.damage is None else fault.damage
        if verdict.outcome == "missed" and damage >= COSMETIC:
            worth[fault.name] = (
                damage * fault.likelihood * (_WORTH_OF_AN_OUTAGE if KINDS[fault.kind].gap in (OUTAGE, LATE) else 1)
            )
        elif verdict.outcome in DETECTED and limit is not None and (verdict.lag or 0) > limit:
            worth[fault.name] = _WORTH_OF_AN_EARLIER_NOTICE
    return Gaps(suite, tags, [fault for fault in grading.results.faults if fault.name in worth], worth)


@dataclass(frozen=True)
class Proposed:
    proposals: list[Proposal]
    nearly_met: list[str]


def propose_for(
    db: Connection, baseline: Baseline, request: Request, faults: list[FaultResult], today: date, wishes: Wishes
) -> Proposed:
    """Tests that might notice these faults. It runs in a worker."""
    missed = [Fault.model_validate(fault.definition) for fault in faults]
    inputs = infer_roles(db, baseline, request.config)
    find_owners(db, inputs)
    seen_in_part = inputs_seen_in_part(baseline)
    proposals = [
        proposal
        for proposal in propose(db, baseline, inputs, missed, today, wishes.place)
        if may_be_shown(baseline, proposal)
        and not (request.only_inputs and proposal.input in baseline.scope.bystanders)
        # If the whole data has a value that is not listed, the test fails in the trial's clean build.
        and not (proposal.input in seen_in_part and proposal.is_learned and proposal.test != "accepted_values")
    ]
    whole = [roles for name, roles in inputs.items() if name not in {*seen_in_part, *baseline.scope.bystanders}]
    return Proposed(
        proposals if baseline.dialect == "duckdb" else in_dialect(proposals, baseline.dialect),
        [line for roles in whole if roles.rows for line in nearly_met(db, baseline, inputs, roles)],
    )


def suggest_tests(
    job: Job, grading: Grading, gaps: Gaps, proposed: Proposed, wishes: Wishes, seconds: float | None
) -> Edits:
    """Notes the suggestions in the results, and returns them as changes to the project."""
    results, new_changes = (
        grading.results,
        partial(Changes, job.dbt.project_dir, grading.baseline, wishes.copies_macros),
    )
    if seen_in_part := inputs_seen_in_part(grading.baseline):
        reason = (
            "only a sample of it left the server, and limits learned from that could be wrong. "
            "Use --sample off to get tests of volume, averages, age and ranges"
        )
        results.left_out += [LeftOut(name=name, what="some suggestions for", reason=reason) for name in seen_in_part]
    proven, noisy = _try(job, grading, gaps, new_changes(), proposed.proposals, seconds)
    changes, taken = new_changes(), {node.name for node in grading.baseline.project.nodes.values()}
    missed = {fault.name for fault in gaps.faults if fault.suites[gaps.suite].outcome == "missed"}
    still_noticed = noticed_when_held_out(proven, gaps.worth, wishes.most, changes.has_room_for) & missed
    open_gaps = [fault.name for fault in gaps.faults]
    results.suggestions, results.nearly_met, failing = [], proposed.nearly_met, set[str]()
    for one in choose(proven, gaps.worth, wishes.most, changes.has_room_for):
        final, alone = named(replace(one.proposal, tags=gaps.tags), taken), new_changes()
        closed = [name for name in open_gaps if name in one.lags]
        open_gaps = [name for name in open_gaps if name not in one.lags]
        failing |= one.failing
        held_out = still_noticed - set(open_gaps)
        alone.add(final)
        pastes = sorted(alone.edits().pastes(), key=lambda paste: paste.file.endswith(".sql"))
        suggestion = Suggestion(
            name=str(final.name),
            input=final.input,
            column=final.column,
            says=final.says,
            yaml=changes.add(final),
            pastes=pastes,
            only_warns=not final.is_certain,
            catches=[name for name in closed if name in missed],
            earlier=[name for name in closed if name not in missed],
            file=pastes[0].file,
            lag=min(one.lags.values()),
            periods_tried=final.periods_tried,
            is_learned=final.is_learned,
            damage_stopped=share_with(results, gaps.suite, DETECTED, held_out),
            damage_blocked=share_with(results, gaps.suite, ["caught"], held_out & failing),
        )
        results.suggestions.append(suggestion)
    results.uncaught = [name for name in open_gaps if name in missed]
    for finding in (one for one in results.findings if not one.is_cosmetic and set(one.faults) & set(results.uncaught)):
        finding.why_open = _why_open(finding, results, proven, noisy, wishes)
    return changes.edits()


def _why_open(finding: Finding, results: Results, proven: list[Proven], noisy: list[Proposal], wishes: Wishes) -> str:
    left = set(finding.faults) & set(results.uncaught)
    if helping := next((one.proposal for one in proven if left & one.lags.keys()), None):
        cause = (
            "--max-tests is reached"
            if len(results.suggestions or []) == wishes.most
            else "it adds too little for its length"
        )
        return f"A test would help, but {cause}: {helping.says}"
    if all(one.kind == "stale" for one in results.faults if one.name in left):
        return (
            "Only a freshness test notices a load that never came, and none can pass on data that is not fresh today."
        )
    tried = (one for one in noisy if (one.input, one.column) == (finding.input, finding.column))
    if fired := next((one for one in tried if one.test != "is_fresh"), None):
        return f"This does not hold in today's data, or after a harmless change: {fired.says}"
    if any((one.rows or 0) < HANDFUL for one in results.inputs if finding.input in (one.name, *one.aliases)):
        return f"With under {HANDFUL} rows, no limit or rule can be learned."
    return "What is left stays within every rule and limit that the data vouches for."


def _try(
    job: Job, grading: Grading, gaps: Gaps, changes: Changes, proposals: list[Proposal], seconds: float | None
) -> tuple[list[Proven], list[Proposal]]:
    """Those that are silent on clean data and benign changes, with the faults that they notice, and the others."""
    tried = {}
    for number, proposal in enumerate(proposals):
        try:
            changes.add(replace(proposal, name=f"{_TAG}_{number}", tags=(_TAG,)))
            tried[f"{_TAG}_{number}"] = proposal
        except ConfigError as error:
            entry = LeftOut(name=proposal.input, what="suggestions for", reason=str(error))
            grading.results.left_out += [entry] * (entry not in grading.results.left_out)
    if not tried:
        return [], []
    wanted = {fault.name for fault in gaps.faults}
    faults = [fault for fault in grading.plan.faults if fault.name in wanted]
    config = grading.plan.as_config(job.request.config).model_copy(
        update={"suites": [f"tag:{_TAG}"], "checkers": [], "importance": {}, "faults": faults}
    )
    sampled = grading.results.sample
    request = replace(
        job.request,
        old_shares={one.name: one.share for one in sampled.inputs} if sampled else {},
        config=config,
        sweep=False,
        max_faults=None,
        select=[],
        state=None,
        old_faults=[],
        only=None,
        next_batch=False,
        tests_only=True,
        only_inputs=[],
    )
    with scratch_space() as scratch:
        changes.edits().shadow(job.dbt.project_dir, scratch / "project")
        with job.open(seconds=seconds, shadow=scratch / "project", prefix="Trying tests: ") as runner:
            baseline, plan = runner.prepare(request, strict=False)
            experiments = [replace(one, samples=False) for one in schedule(baseline, plan, request)]
            # Benign changes go first: without all of them, nothing is proven.
            tally = Tally(baseline, plan, sorted(experiments, key=lambda one: one.change.footprint.is_harmful))
            runner.run(tally, job.seconds_each(baseline))
    if len(tally.benign) < len(plan.benign):
        raise ConfigError("The time limit passed before any test was proven. Raise --time-limit.")
    return _proven(tally.results(request), gaps, tried)


def _proven(trial: Results, gaps: Gaps, tried: dict[str, Proposal]) -> tuple[list[Proven], list[Proposal]]:
    sound = set(next(iter(trial.suites.values())).tests)
    sound -= {test for change in trial.benign for test in [*change.fired, *change.errors, *change.not_evaluated]}
    unproven = {change.input for change in trial.benign if change.input in change.errors}
    before = {fault.name: fault.suites[gaps.suite].lag for fault in gaps.faults}
    lags: dict[str, dict[str, int]] = {
        test: {} for test in tried if test in sound and tried[test].input not in unproven
    }
    for fault in trial.faults:
        for test in fault.alarms.keys() & lags.keys():
            if (lag := before[fault.name]) is None or fault.alarms[test].lag < lag:
                lags[test][fault.name] = fault.alarms[test].lag
    failing = {
        test: frozenset(one.name for one in trial.faults if test in one.alarms and one.alarms[test].status == "fail")
        for test in lags
    }
    proven = [Proven(tried[test], noticed, failing[test]) for test, noticed in lags.items() if noticed]
    return proven, [proposal for test, proposal in tried.items() if test not in sound]
