"""One graded run: from the caller's arguments to Results."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, TypedDict, get_args

from dyetest.common.errors import ConfigError, ResourceError, unknown
from dyetest.common.machine import default_jobs
from dyetest.common.options import StrPath, dbt_options, output_folder
from dyetest.common.values import Values
from dyetest.databases.base import Database
from dyetest.databases.budget import Allowance
from dyetest.harness.changes.plan import Plan
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Config, load_config
from dyetest.harness.model.novelty import Outline
from dyetest.harness.model.plans import Mutation, Progress, Request
from dyetest.harness.model.records import EngineChoice, Trial
from dyetest.harness.model.results import Results, Settings
from dyetest.harness.model.sample import SampleSize
from dyetest.harness.reports.files import write_plan, write_results
from dyetest.harness.run.cache import Cache, Moment
from dyetest.harness.run.runner import Keep, Runner, open_runner, schedule
from dyetest.harness.run.second_opinions import SecondOpinions
from dyetest.harness.scoring import gates, risks
from dyetest.harness.scoring.exemptions import new_exemptions
from dyetest.harness.scoring.summary import Tally

_LEAST_SECONDS_BETWEEN_SAVES = 10
_SHARE_OF_TIME_FOR_SAVES = 0.005
_VALUES: dict[bool | None, Values] = {True: "real", None: "harmless", False: "none"}


class BuildOptions(TypedDict, total=False):
    """The flags of every command that builds the project."""

    profiles_dir: StrPath | None
    target: str | None
    vars: Mapping[str, Any] | None
    config: StrPath | Config | None
    select: str | Sequence[str]
    state: StrPath | None
    sample: SampleSize
    samples: bool | None
    max_queries: int | None
    trust_adapter: bool
    cache: bool
    on_progress: Callable[[Progress], None] | None


class _ChoiceOptions(BuildOptions, total=False):
    seed: int
    next_batch: bool


class PlanOptions(_ChoiceOptions, total=False):
    """The flags of `dyetest plan`."""

    sweep: bool
    max_faults: int | None


class _TryingOptions(TypedDict, total=False):
    """Times are in seconds."""

    strict: bool
    engine: EngineChoice
    jobs: int | None
    verify: int
    time_limit: float | None
    fault_time_limit: float | None
    fail_under: float | None
    min_damage_stopped: float | None
    min_damage_blocked: float | None
    max_lag: int | None
    resume: bool
    out: StrPath | None


class _GradingOptions(_TryingOptions, total=False):
    only: str | None
    against: StrPath | None
    fail_on_new_risk: bool


class MutateOptions(_ChoiceOptions, _GradingOptions):
    """The flags of `dyetest mutate`."""


class ReviewOptions(PlanOptions, _TryingOptions):
    """The flags of `dyetest review`."""


class RunOptions(PlanOptions, _GradingOptions, total=False):
    """The flags of `dyetest run`."""

    max_false_alarms: int | None


class Job:
    """A call's arguments, checked and with their defaults."""

    sides = 1
    """How many versions of the project are built at once."""

    def __init__(
        self, project_dir: StrPath | None, options: RunOptions, swept_faults: int = 150, mutants: int | None = None
    ) -> None:
        for name in options.keys() - RunOptions.__annotations__.keys():
            raise TypeError(unknown("argument", name, RunOptions.__annotations__))
        self.options = options
        self.engine = options.get("engine", "auto")
        if self.engine not in get_args(EngineChoice):
            raise ConfigError(unknown("engine", self.engine, get_args(EngineChoice)))
        self.allowance = Allowance(options.get("max_queries"))
        if options.get("fail_on_new_risk") and not options.get("against"):
            raise ConfigError("--fail-on-new-risk needs an earlier run to compare with. Add --against OLD/results.json")
        self.folder = output_folder(project_dir, options.get("out"), options.get("only"))
        is_resumed = options.get("resume", False)
        self.cache = Cache(self.folder, _VALUES[options.get("samples")], is_resumed or options.get("cache", True))
        resumed = self.resumed = self.cache.unfinished() if is_resumed else None
        # Freshness must not move when a run crosses midnight. `as_of` itself stays the project's to set.
        self.today = resumed.today if resumed else date.today().isoformat()
        variables = {"dyetest_today": self.today, **(options.get("vars") or {}), "dyetest_sandbox": True}
        self.dbt = dbt_options(project_dir, options.get("profiles_dir"), options.get("target"), variables)
        self.dbt = replace(self.dbt, trusts_adapter=options.get("trust_adapter", False))
        self.old = gates.load_results(Path(against)) if (against := options.get("against")) else None
        if self.old and (self.old.mutants is None) != (mutants is None):
            command = "run" if mutants is None else "mutate"
            raise ConfigError(f"--against needs the results of `dyetest {command}`, and {against} has others.")
        self.request = self._request(swept_faults)
        if mutants is not None:
            self.request = _for_mutants(self.request, mutants, self.old)
        if resumed:
            self.request = replace(self.request, now=resumed.now)
        self.jobs = (
            1 if self.request.only else options.get("jobs") or min(default_jobs(), self.request.most_experiments())
        )

    @property
    def replaces_old_results(self) -> bool:
        against = self.options.get("against")
        return bool(against) and self.folder.resolve() in (old := Path(against or "").resolve(), old.parent)

    @property
    def as_of(self) -> date:
        """Today, as the package's tests will see it."""
        with suppress(ValueError):
            return date.fromisoformat(str(self.dbt.vars.get("as_of"))[:10])
        return date.fromisoformat(self.today)

    def open(
        self, jobs: int = 0, seconds: float | None = None, shadow: Path | None = None, prefix: str = ""
    ) -> AbstractContextManager[Runner]:
        """`shadow` is the project with changes that are only being tried, and `prefix` marks the steps of its run."""
        report = self.prefixed(prefix) if prefix else self.options.get("on_progress")
        options = replace(self.dbt, shadow_dir=shadow or self.dbt.shadow_dir)
        seconds = seconds or self.options.get("time_limit")
        return open_runner(options, jobs or self.jobs, seconds, report, self.allowance, self.cache, self.sides)

    def begin(self, runner: Runner) -> None:
        if self.options.get("resume") and not self.resumed:
            runner.notify(f"There is no unfinished run in {self.folder}, so this one starts from the beginning.")
        self.cache.begin(Moment(now=self.request.now, today=self.today))
        # They have the rows of an earlier run, which may have shown real values.
        for name in ("suggestions.json", "suggestions.diff"):
            (self.folder / name).unlink(missing_ok=True)

    def seconds_each(self, baseline: Baseline) -> float:
        usual = max(60, 10 * baseline.seconds) + sum(checker.time_limit for checker in baseline.checkers.values())
        return self.options.get("fault_time_limit") or usual

    def prefixed(self, prefix: str) -> Callable[[Progress], None] | None:
        """Reports the steps of a further run, whose faults are no news."""
        report = self.options.get("on_progress")
        return report and (lambda progress: report(replace(progress, step=prefix + progress.step.lower(), fault=None)))

    def _request(self, swept_faults: int) -> Request:
        options, config = self.options, self.options.get("config")
        if config is None:
            found = [file for name in ("dyetest.yml", "dyetest.yaml") if (file := self.dbt.project_dir / name).exists()]
            config = found[0] if found else Config()
        settings = config if isinstance(config, Config) else load_config(Path(config))
        select, state, budget = options.get("select", ()), options.get("state"), options.get("max_faults")
        if state and not select:
            raise ConfigError("--state does nothing by itself. Add --select state:modified+")
        sweep = options.get("sweep", False) or not (settings.faults or self.old)
        request = Request(
            config=settings,
            sweep=sweep,
            seed=options.get("seed", 0),
            max_faults=budget if budget is not None or not sweep else swept_faults + len(settings.faults),
            select=[select] if isinstance(select, str) else list(select),
            state=Path(state).resolve() if state else None,
            next_batch=options.get("next_batch", True),
            engine=self.engine,
            only=options.get("only"),
            values=_VALUES[options.get("samples")],
            old_faults=gates.faults_of(self.old) if self.old else [],
            old_seed=self.old.seed if self.old else 0,
            old_outline=Outline.of_results(self.old) if self.old and self.old.settings else None,
        )
        return _with_sample(request, options.get("sample", "auto"), self.old)


def _for_mutants(request: Request, most: int, old: Results | None) -> Request:
    """A slip is missed only if it passes every test, whatever the suites for faults are."""
    if request.engine == "local":
        raise ConfigError("The local engine can't run mutants. Use the engine auto or dbt.")
    mutation = Mutation(most)
    if old:
        lines = {model.name: {line.strip() for line in model.source.split("\n")} for model in old.mutated_models}
        mutation = Mutation(most, [one.name for one in old.tried], lines, not (old.settings and old.settings.select))
    return replace(request, mutation=mutation, config=request.config.model_copy(update={"suites": [], "checkers": []}))


def _with_sample(request: Request, size: SampleSize, old: Results | None) -> Request:
    """Unless told otherwise, a comparison uses the old run's sample, or all rows if that did."""
    if size not in ("auto", "off") and (type(size) is not int or size < 1):
        raise ConfigError(f"`sample` must be 'auto', 'off' or a number of rows, and {size!r} is none of these.")
    if old and old.sample and size in ("auto", old.sample.rows):
        shares = {one.name: one.share for one in old.sample.inputs}
        return replace(request, sample=size, old_sample_rows=old.sample.rows, old_shares=shares)
    whole = (
        [one.name for one in old.inputs if (one.rows or 0) > Database.sampled_above] if old and size == "auto" else []
    )
    return replace(request, sample="off" if whole else size)


@dataclass
class Grading:
    baseline: Baseline
    plan: Plan
    results: Results


def grade(job: Job, runner: Runner) -> Grading:
    """Ctrl-C or a lack of disk, memory or queries among the faults ends the run, with `stopped` in the results."""
    options, request = job.options, job.request
    baseline, plan = runner.prepare(request, options.get("strict", False))
    if job.allowance.most and (plan.queries or 0) > job.allowance.most:
        runner.notify(f"That is more than --max-queries {job.allowance.most}, so the run may stop early.")
    job.begin(runner)
    if not request.mutation:
        write_plan(job.folder, plan.as_config(request.config))
    tally = Tally(baseline, plan, schedule(baseline, plan, request))
    ending = try_all(job, runner, tally, _Saver(job, runner, tally).keep)
    results = _gated(job, tally)
    ending.note_in(results)
    return Grading(baseline, plan, results)


@dataclass
class Ending:
    was_interrupted: bool = False
    cause: str | None = None
    verified: int = 0
    disagreements: Sequence[str] = ()
    spot_checks: tuple[int, Sequence[str]] = (0, ())

    @classmethod
    def of_all(cls, endings: Sequence["Ending"]) -> "Ending":
        return cls(
            any(one.was_interrupted for one in endings),
            next((one.cause for one in endings if one.cause), None),
            sum(one.verified for one in endings),
            [line for one in endings for line in one.disagreements],
            (sum(one.spot_checks[0] for one in endings), [line for one in endings for line in one.spot_checks[1]]),
        )

    def note_in(self, results: Results) -> None:
        results.stopped = "interrupted" if self.was_interrupted else "time_limit" if results.not_run else None
        results.stop_cause, results.verified = self.cause, self.verified
        results.spot_checks, results.spot_disagreements = self.spot_checks[0], list(self.spot_checks[1])
        results.failed_gates[:0] = self.disagreements


def try_all(job: Job, runner: Runner, tally: Tally, keep: Keep) -> Ending:
    ending, seconds_each = Ending(), job.seconds_each(tally.baseline)
    try:
        runner.run(tally, seconds_each, keep)
        opinions = SecondOpinions(runner, tally, seconds_each, keep)
        if tally.is_complete:
            ending.spot_checks = opinions.from_the_server()
        if tally.is_complete:
            opinions.from_the_whole_data()
            ending.verified, ending.disagreements = opinions.from_dbt(job.options.get("verify", 0), job.request.seed)
    except KeyboardInterrupt:
        ending.was_interrupted = True
    except ResourceError as error:
        ending.was_interrupted, ending.cause = True, str(error)
    return ending


class _Saver:
    """Keeps every trial, and now and then writes the reports as a kill should leave them."""

    def __init__(self, job: Job, runner: Runner, tally: Tally) -> None:
        self._job, self._runner, self._tally = job, runner, tally
        self._due = 0.0
        self._save_if_due()

    def keep(self, position: int, trial: Trial | None) -> None:
        self._runner.keep(self._tally, position, trial)
        self._save_if_due()

    def _save_if_due(self) -> None:
        started = time.monotonic()
        # A run that is killed must not cost the user the results that it was to be compared with.
        if started < self._due or self._job.replaces_old_results:
            return
        results = _gated(self._job, self._tally)
        results.stopped, results.stop_cause = "interrupted", "The run was killed, or is still going."
        write_results(self._job.folder, results)
        self._due = started + max(_LEAST_SECONDS_BETWEEN_SAVES, (time.monotonic() - started) / _SHARE_OF_TIME_FOR_SAVES)


def results_of(tally: Tally, request: Request) -> Results:
    results, config = tally.results(request), request.config
    results.nothing_selected = bool(request.select) and gates.is_rightly_empty(results)
    importance = dict(tally.baseline.importance)
    results.settings = Settings(
        select=request.select, served=config.served, ignore=config.ignore, importance=importance
    )
    return results


def apply_limits(options: RunOptions, results: Results) -> None:
    # A waived fault fails no gate.
    binding = results.keeping(lambda one: not one.waived)
    limits: dict[str, tuple[Callable[[Results, Any], list[str]], float | None]] = {
        "--fail-under": (gates.score_gate, options.get("fail_under")),
        "--min-damage-stopped": (gates.damage_gate, options.get("min_damage_stopped")),
        "--min-damage-blocked": (partial(gates.damage_gate, only_failures=True), options.get("min_damage_blocked")),
        "--max-lag": (gates.lag_gate, options.get("max_lag")),
        "--max-false-alarms": (gates.false_alarm_gate, options.get("max_false_alarms")),
    }
    results.gates = [flag for flag, (_, limit) in limits.items() if limit is not None]
    results.failed_gates = [
        line for gate, limit in limits.values() if limit is not None for line in gate(binding, limit)
    ]


def _gated(job: Job, tally: Tally) -> Results:
    plan, results, options = tally.plan, results_of(tally, job.request), job.options
    apply_limits(options, results)
    binding, failed = results.keeping(lambda one: not one.waived), results.failed_gates
    if old := job.old:
        for fault in (fault for fault in old.faults if fault.definition.get("where") in plan.reworded):
            fault.definition["where"] = plan.reworded[fault.definition["where"]]  # These are still the same rows.
        results.gates.append("--against")
        failed += gates.regressions(old, binding)
        # A new waiver gets a worse verdict past the gates, but the reviewer still sees the scores fall.
        settled = {one.name for one in old.tried if one.waived}
        shown = results.keeping(lambda one: not (one.waived and one.name in settled))
        results.previous, results.compared = gates.suites_before(old, shown), gates.suites_now(old, shown)
        results.not_compared = gates.not_compared(old, binding)
        results.new_risks, results.blind_spot = risks.new_risks(old, results), risks.blind_spot(old)
        results.new_exemptions = new_exemptions(old, results)
    if options.get("fail_on_new_risk"):
        results.gates.append("--fail-on-new-risk")
        failed += risks.risk_gate(results)
    if results.gates:
        failed += gates.lost_checkers(results)
    results.failed_gates = list(dict.fromkeys(failed))
    return results
