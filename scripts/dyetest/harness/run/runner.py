"""A run from start to end: clean build, plan, experiments."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeVar

from dyetest.common.errors import BuildError, ConfigError, DyetestError, OutOfMemory, listed
from dyetest.common.machine import memory_for
from dyetest.common.options import DbtOptions
from dyetest.common.scratch import scratch_space
from dyetest.common.versions import check_dbt
from dyetest.databases.budget import Allowance, QueryBudget
from dyetest.databases.scratch_names import IN_USE
from dyetest.harness.changes.faults import Injection
from dyetest.harness.changes.plan import Plan
from dyetest.harness.model.baseline import Baseline, Draft
from dyetest.harness.model.change import Change, Experiment
from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.model.plans import Progress, Request
from dyetest.harness.model.records import Trial
from dyetest.harness.model.scope import DraftScope
from dyetest.harness.run.cache import Cache, KeptTrials
from dyetest.harness.run.pool import DIED, Pool, WorkerLost
from dyetest.harness.sampling.summary import summarise_sample
from dyetest.harness.scoring.summary import Tally

_MOST_FAULTS_WITH_SAMPLES = 25
_SECONDS_TO_LEAVE = 600
_TOO_LARGE = "It ran out of memory or disk space. Try it alone with --only, or waive it in dyetest.yml."
T = TypeVar("T")
Keep = Callable[[int, Trial | None], None]
"""In the place of Runner.keep."""


class Runner:
    def __init__(
        self, pool: Pool, deadline: float | None, report: Callable[[Progress], None], cache: Cache | None
    ) -> None:
        self._pool, self._deadline, self._report = pool, deadline, report
        self._kept = lru_cache(lambda baseline: cache and KeptTrials(cache, baseline))
        self.held = ExitStack()
        """What marks the run as alive on a server."""

    def survey(self, request: Request) -> Draft:
        self._report(Progress("Parsing the project"))
        draft: Draft = self._call(0, "survey", request)
        return draft

    def build(self, request: Request, scope: DraftScope | None = None) -> Baseline:
        self._report(Progress("Building the clean project"))
        baseline: Baseline
        baseline, self._pool.manifest = self._call(0, "build", request, scope)
        if lease := self._call(0, "lease"):
            self.held.enter_context(lease.held())
            if lease.is_exclusive:
                self._pool.keep_one()
        return baseline

    def prepare(self, request: Request, strict: bool, plan_only: bool = False) -> tuple[Baseline, Plan]:
        baseline = self.build(request)
        _check_gradable(baseline, request, strict)
        if plan_only and (sample := summarise_sample(baseline)):
            self.notify(f"The faults are planned on a sample of {listed(one.name for one in sample.inputs)}.")
        self._report(Progress("Planning"))
        if plan_only:
            return baseline, self._costed(baseline, self.plan(request), request)
        helpers = ThreadPoolExecutor(1)
        try:
            planning = helpers.submit(self._plan_beside, baseline, request) if len(self._pool.workers) > 1 else None
            plan = None if planning else self.plan(request)
            checked = self.check_stability(request)
            plan = planning.result() if planning else plan
        finally:
            helpers.shutdown(wait=False)
        assert plan
        _check_gradable(checked, request, strict)
        _drop_what_lost_its_input(checked, plan)
        return checked, self._costed(checked, plan, request)

    def check_stability(self, request: Request) -> Baseline:
        checked: Baseline = self._call(0, "check_stability", request)
        self._pool.workers[0].baseline = checked
        return checked

    def plan(self, request: Request) -> Plan:
        plan: Plan = self._call(0, "plan", request)
        return plan

    def run(self, tally: Tally, seconds_each: float, keep: Keep | None = None) -> None:
        """Runs what the tally still lacks. An experiment that kills its worker gets no verdict, and the rest go on."""
        for at in tally.waiting if (kept := self._kept(tally.baseline)) else []:
            if kept and (trial := kept.find(tally.experiments[at])):
                tally.add(at, trial)
                tally.reused += 1
        waiting, total = tally.waiting, len(tally.experiments)
        step = "Mutating" if tally.plan.mutants else "Injecting"
        self._report(Progress(step, total - len(waiting), total))
        experiments = [tally.experiments[position] for position in waiting]
        trials = self._pool.run_all(tally.baseline, experiments, seconds_each, self._deadline)
        lost: dict[str, str | None] = {}
        for done, (at, trial) in enumerate(trials, total - len(waiting) + 1):
            if trial.ended == "died" and experiments[at].change.models:
                # Other SQL may well multiply rows, where a fault only does so if the machine is too small.
                trial = Trial("dbt", doubt=_TOO_LARGE, note=trial.note)
            elif trial.ended == "died":
                lost[tally.name_at(waiting[at])] = trial.note
                continue
            (keep or partial(self.keep, tally))(waiting[at], trial)
            self._report(Progress(step, done, total, tally.faults.get(waiting[at])))
        if lost:
            raise OutOfMemory(f"There is no verdict on {listed(lost, 3)}. {next(iter(lost.values()))}")

    def keep(self, tally: Tally, position: int, trial: Trial | None) -> None:
        tally.add(position, trial)
        if kept := self._kept(tally.baseline):
            kept.keep(tally.experiments[position], trial)

    def notify(self, text: str) -> None:
        self._report(Progress(text, is_notice=True))

    def again(
        self, tally: Tally, positions: list[int], seconds_each: float, step: str, **otherwise: Any
    ) -> Iterator[tuple[int, Trial]]:
        """Runs some of the tally's experiments in another way."""
        experiments = [replace(tally.experiments[at], **otherwise) for at in positions]
        if experiments:
            self._report(Progress(step, 0, len(experiments)))
        trials = self._pool.run_all(tally.baseline, experiments, seconds_each, self._deadline)
        for done, (at, trial) in enumerate(trials, 1):
            if trial.ended == "died":
                raise OutOfMemory(f"{tally.name_at(positions[at])} could not be checked. {trial.note}")
            self._report(Progress(step, done, len(experiments)))
            yield positions[at], trial

    def on_clean_data(self, baseline: Baseline, step: str, function: Callable[..., T], *arguments: Any) -> T:
        """Has a worker call `function(db, baseline, *arguments)`, where `db` can read the clean inputs."""
        self._report(Progress(step))
        try:
            answer: T = self._pool.revived(0, baseline).call("on_clean_data", function, *arguments)
        except WorkerLost:
            raise OutOfMemory(DIED) from None
        return answer

    def in_workspace(self, step: str, function: Callable[..., T], *arguments: Any) -> T:
        """Has the worker that made the clean build call `function(executors, *arguments)`."""
        self._report(Progress(step))
        answer: T = self._call(0, "in_workspace", function, *arguments)
        return answer

    def leave_server(self) -> None:
        is_dropped = False
        try:
            self._report(Progress("Dropping the scratch schemas"))
            with suppress(DyetestError, WorkerLost):
                self._pool.call_last("leave", self._pool.manifest, seconds=_SECONDS_TO_LEAVE)
                is_dropped = True
        finally:
            if not is_dropped:
                self._report(Progress("The scratch schemas are still there. The next run drops them.", is_notice=True))

    def _costed(self, baseline: Baseline, plan: Plan, request: Request) -> Plan:
        if counts := self._call(0, "count_queries", schedule(baseline, plan, request)):
            plan.queries = counts.pop(request.engine)
            if request.mutation:
                del counts["local"]
            others = ", and ".join(f"{count:,} with --engine {engine}" for engine, count in counts.items())
            self.notify(f"A run of this plan sends about {plan.queries:,} queries. It would be {others}.")
        return plan

    def _plan_beside(self, baseline: Baseline, request: Request) -> Any:
        self._call(1, "adopt", baseline, self._pool.manifest)
        return self._call(1, "plan", request)

    def _call(self, slot: int, method: str, *arguments: Any) -> Any:
        try:
            return self._pool.workers[slot].call(method, *arguments, deadline=self._deadline)
        except WorkerLost as lost:
            if lost.timed_out:
                raise ConfigError("The time limit passed before there was any result. Raise --time-limit.") from None
            if lost.last_words:
                raise BuildError(f"dbt's process died on the clean project. {lost.last_words}") from None
            raise OutOfMemory(DIED) from None


@contextmanager
def open_runner(
    options: DbtOptions,
    jobs: int,
    time_limit: float | None,
    report: Callable[[Progress], None] | None,
    allowance: Allowance,
    cache: Cache | None = None,
    sides: int = 1,
) -> Iterator[Runner]:
    """`sides` is how many such runners share this machine."""
    check_dbt()
    deadline = time.monotonic() + time_limit if time_limit else None
    with scratch_space() as scratch:
        budget = QueryBudget(scratch, allowance)
        with closing(Pool(options, scratch, jobs, budget, memory_for(jobs * sides))) as pool:
            runner = Runner(pool, deadline, report or (lambda progress: None), cache)
            with runner.held:
                try:
                    yield runner
                finally:
                    if (scratch / IN_USE).exists():
                        runner.leave_server()
                        allowance.sent += budget.sent
                        runner.notify(f"dyetest sent the server {budget.sent:,} queries.")


def schedule(baseline: Baseline, plan: Plan, request: Request) -> list[Experiment]:
    """Benign changes go among the first faults, so that a run that stops early still knows of false alarms."""
    named = [fault.name for fault in request.config.faults]
    sampled = {request.only, *(named if len(named) <= _MOST_FAULTS_WITH_SAMPLES else [])}
    changes: list[Change] = [Injection.of(fault, baseline.scope) for fault in plan.faults]
    changes += plan.mutants
    for position, change in enumerate(plan.benign):
        changes.insert(4 * position + 3, change)
    has_rows = request.values != "none"
    return [
        Experiment(change, request.engine, has_rows and (change.name in sampled or bool(request.only)))
        for change in changes
    ]


def _check_gradable(baseline: Baseline, request: Request, strict: bool) -> None:
    scope = baseline.scope
    wanted = {scope.aliases[fault.input] for fault in request.config.faults} if not request.sweep else set()
    nothing_left = not (wanted & scope.inputs.keys() if wanted else scope.inputs)
    if request.mutation:
        nothing_left = not scope.nodes & scope.selected & baseline.project.of_kind("model")
    failures = [entry for entry in scope.left_out if entry.broken and entry.what != "test"]
    if failures and (strict or nothing_left):
        more = f" Also failing: {listed(entry.name for entry in failures[1:])}." if failures[1:] else ""
        way_out = "Fix it until `dbt build` passes" + ("." if nothing_left else ", or drop --strict to grade the rest.")
        raise BuildError(f"The clean project does not build. {failures[0].name}: {failures[0].reason}{more}\n{way_out}")
    if nothing_left and not (request.select or request.mutation):
        causes = sorted((one for one in scope.left_out if one.what != "test"), key=lambda one: one.what != "input")
        reasons = [f" {entry.name}: {entry.reason}." for entry in causes]
        raise ConfigError(
            "There is no input to corrupt: no seed or source that a model reads."
            + "".join(reasons[:3])
            + " Name a model under `inputs:` in dyetest.yml."
        )


def _drop_what_lost_its_input(baseline: Baseline, plan: Plan) -> None:
    inputs = baseline.scope.inputs
    lost = [fault for fault in plan.faults if {baseline.scope.aliases[fault.input], *fault.children} - inputs.keys()]
    plan.left_out += [LeftOut(name=fault.name, what="fault", reason="its input was left out") for fault in lost]
    plan.faults = [fault for fault in plan.faults if fault not in lost]
    unbuilt = [mutant for mutant in plan.mutants if not mutant.models <= baseline.scope.nodes]
    plan.left_out += [LeftOut(name=mutant.name, what="mutant", reason="its model was left out") for mutant in unbuilt]
    plan.mutants = [mutant for mutant in plan.mutants if mutant not in unbuilt]
    plan.benign = [change for change in plan.benign if change.selects.keys() <= inputs.keys()]
