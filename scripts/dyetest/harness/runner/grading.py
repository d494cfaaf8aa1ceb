"""One graded run: from the caller's arguments to Results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, Literal, TypedDict

from dyetest.common.errors import ConfigError, unknown
from dyetest.common.machine import default_jobs
from dyetest.common.options import StrPath, dbt_options, output_folder
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Config, load_config
from dyetest.harness.model.plans import Plan, Progress, Request
from dyetest.harness.model.results import Results
from dyetest.harness.reports.files import write_plan
from dyetest.harness.runner.runner import Runner, schedule
from dyetest.harness.scoring import gates
from dyetest.harness.scoring.summary import Tally


class PlanOptions(TypedDict, total=False):
    """The flags of `dyetest plan`."""

    profiles_dir: StrPath | None
    target: str | None
    vars: Mapping[str, Any] | None
    config: StrPath | Config | None
    sweep: bool
    seed: int
    max_faults: int | None
    select: str | Sequence[str]
    state: StrPath | None
    next_batch: bool
    samples: bool
    on_progress: Callable[[Progress], None] | None


class RunOptions(PlanOptions, total=False):
    """The flags of `dyetest run`, with times in seconds."""

    only: str | None
    strict: bool
    engine: Literal["auto", "dbt"]
    jobs: int | None
    verify: int
    time_limit: float | None
    fault_time_limit: float | None
    fail_under: float | None
    max_lag: int | None
    against: StrPath | None
    out: StrPath | None


class Job:
    """A call's arguments, checked and with their defaults."""

    def __init__(self, project_dir: StrPath | None, options: RunOptions, swept_faults: int = 150) -> None:
        for name in options.keys() - RunOptions.__annotations__.keys():
            raise TypeError(unknown("argument", name, RunOptions.__annotations__))
        self.options = options
        self.engine = options.get("engine", "auto")
        if self.engine not in ("auto", "dbt"):
            raise ConfigError(unknown("engine", self.engine, ["auto", "dbt"]))
        # Freshness must not move when a run crosses midnight. `as_of` itself stays the project's to set.
        variables = {"dyetest_today": date.today().isoformat(), **(options.get("vars") or {}), "dyetest_sandbox": True}
        self.dbt = dbt_options(project_dir, options.get("profiles_dir"), options.get("target"), variables)
        self.old = gates.load_results(Path(against)) if (against := options.get("against")) else None
        self.request = self._request(swept_faults)
        self.jobs = (
            1 if self.request.only else options.get("jobs") or min(default_jobs(), self.request.most_experiments())
        )
        self.folder = output_folder(project_dir, options.get("out"), self.request.only)

    def seconds_each(self, baseline: Baseline) -> float:
        usual = max(60, 10 * baseline.seconds) + sum(checker.time_limit for checker in baseline.checkers)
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
        return Request(
            config=settings,
            sweep=sweep,
            seed=options.get("seed", 0),
            max_faults=budget if budget is not None or not sweep else swept_faults + len(settings.faults),
            select=[select] if isinstance(select, str) else list(select),
            state=Path(state).resolve() if state else None,
            next_batch=options.get("next_batch", False),
            engine=self.engine,
            only=options.get("only"),
            samples=options.get("samples", True),
            old_faults=gates.faults_of(self.old) if self.old else [],
        )


@dataclass
class Grading:
    baseline: Baseline
    plan: Plan
    results: Results


def grade(job: Job, runner: Runner) -> Grading:
    """Ctrl-C among the faults ends the run early, with `stopped` set in the results."""
    options, request = job.options, job.request
    baseline, plan = runner.prepare(request, options.get("strict", False))
    write_plan(job.folder, plan.as_config(request.config))
    tally, seconds_each = Tally(baseline, schedule(plan, request)), job.seconds_each(baseline)
    verified, was_interrupted = 0, False
    disagreements: list[str] = []
    try:
        runner.run(tally, seconds_each)
        if options.get("verify") and tally.is_complete:
            verified, disagreements = runner.verify(tally, options["verify"], request.seed, seconds_each)
        if request.samples and tally.is_complete:
            runner.illustrate(tally, seconds_each)
    except KeyboardInterrupt:
        was_interrupted = True
    results = tally.results(request.seed, plan.left_out)
    results.stopped = "interrupted" if was_interrupted else "time_limit" if results.not_run else None
    results.verified = verified
    results.previous = gates.suites_before(job.old, results) if job.old else {}
    least, most = options.get("fail_under"), options.get("max_lag")
    results.failed_gates = [
        *disagreements,
        *(gates.score_gate(results, least) if least is not None else []),
        *(gates.lag_gate(results, most) if most is not None else []),
        *(gates.regressions(job.old, results) if job.old else []),
    ]
    return Grading(baseline, plan, results)
