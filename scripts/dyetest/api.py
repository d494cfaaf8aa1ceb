"""The harness as functions. The command line is a thin layer on these."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from dyetest import gates
from dyetest.config import Config, load_config
from dyetest.errors import ConfigError, unknown
from dyetest.laboratory import Progress, open_laboratory, schedule
from dyetest.options import DbtOptions, StrPath, dbt_options
from dyetest.plans import Request
from dyetest.pool import default_jobs
from dyetest.reports.files import prepare_folder, write_plan, write_results
from dyetest.results import Results
from dyetest.summary import Tally

DEFAULT_MAX_FAULTS = 150


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `run`. The results so far are in `results`, and in the output folder."""

    def __init__(self, results: Results) -> None:
        super().__init__()
        self.results = results


def run(
    project_dir: StrPath | None = None,
    *,
    profiles_dir: StrPath | None = None,
    target: str | None = None,
    vars: Mapping[str, Any] | None = None,
    config: StrPath | Config | None = None,
    sweep: bool = False,
    seed: int = 0,
    max_faults: int | None = None,
    select: str | Sequence[str] = (),
    state: StrPath | None = None,
    next_batch: bool = False,
    only: str | None = None,
    strict: bool = False,
    engine: Literal["auto", "dbt"] = "auto",
    jobs: int | None = None,
    verify: int = 0,
    time_limit: float | None = None,
    fault_time_limit: float | None = None,
    fail_under: float | None = None,
    max_lag: int | None = None,
    against: StrPath | None = None,
    out: StrPath | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Results:
    """Injects faults into a sandbox copy of a dbt project, and reports what its tests noticed.

    The arguments are those of `dyetest run`, with times in seconds. A gate that fails raises nothing: see
    `Results.failed_gates`. Raises ConfigError for a wrong call or file, and BuildError if nothing can be graded.
    """
    if engine not in ("auto", "dbt"):
        raise ConfigError(unknown("engine", engine, ["auto", "dbt"]))
    options = dbt_options(project_dir, profiles_dir, target, vars)
    old = gates.load_results(Path(against)) if against else None
    request = _request(options, config, sweep, seed, max_faults, select, state, next_batch, only, old)
    folder = prepare_folder(output_folder(options, out, only))
    jobs = 1 if only else jobs or min(default_jobs(), request.most_experiments())
    verified, was_interrupted = 0, False
    disagreements: list[str] = []
    with open_laboratory(options, jobs, time_limit, on_progress) as laboratory:
        baseline, planned = laboratory.prepare(request, strict)
        write_plan(folder, planned.as_config(request.config))
        tally = Tally(baseline, schedule(planned, request, engine))
        seconds_each = fault_time_limit or max(60, 10 * baseline.seconds)
        try:
            laboratory.run(tally, seconds_each)
            if verify and len(tally.faults) + len(tally.benign) == len(tally.experiments):
                verified, disagreements = laboratory.verify(tally, verify, seed, seconds_each)
        except KeyboardInterrupt:
            was_interrupted = True
    results = tally.results(seed, planned.left_out)
    results.stopped = "interrupted" if was_interrupted else "time_limit" if results.not_run else None
    results.verified = verified
    results.failed_gates = [
        *disagreements,
        *(gates.score_gate(results, fail_under) if fail_under is not None else []),
        *(gates.lag_gate(results, max_lag) if max_lag is not None else []),
        *(gates.regressions(old, results) if old else []),
    ]
    write_results(folder, results)
    if was_interrupted:
        raise Interrupted(results)
    return results


def plan(
    project_dir: StrPath | None = None,
    *,
    profiles_dir: StrPath | None = None,
    target: str | None = None,
    vars: Mapping[str, Any] | None = None,
    config: StrPath | Config | None = None,
    sweep: bool = False,
    seed: int = 0,
    max_faults: int | None = None,
    select: str | Sequence[str] = (),
    state: StrPath | None = None,
    next_batch: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
) -> Config:
    """The faults that `run` would inject with the same arguments, as a Config that `run` accepts."""
    options = dbt_options(project_dir, profiles_dir, target, vars)
    request = _request(options, config, sweep, seed, max_faults, select, state, next_batch, None, None)
    with open_laboratory(options, 1, None, on_progress) as laboratory:
        _, planned = laboratory.prepare(request, strict=False, plan_only=True)
    return planned.as_config(request.config)


def output_folder(options: DbtOptions, out: StrPath | None, only: str | None) -> Path:
    # A closer look at one fault should not replace the results that it was picked from.
    return Path(out) if out else options.project_dir / "target" / "dyetest" / ("only" if only else "")


def _request(
    options: DbtOptions,
    config: StrPath | Config | None,
    sweep: bool,
    seed: int,
    max_faults: int | None,
    select: str | Sequence[str],
    state: StrPath | None,
    next_batch: bool,
    only: str | None,
    old: Results | None,
) -> Request:
    if config is None:
        found = [file for name in ("dyetest.yml", "dyetest.yaml") if (file := options.project_dir / name).exists()]
        config = found[0] if found else Config()
    settings = config if isinstance(config, Config) else load_config(Path(config))
    if state and not select:
        raise ConfigError("--state does nothing by itself. Add --select state:modified+")
    sweep = sweep or not (settings.faults or old)
    return Request(
        config=settings,
        sweep=sweep,
        seed=seed,
        max_faults=max_faults if max_faults is not None or not sweep else DEFAULT_MAX_FAULTS + len(settings.faults),
        select=[select] if isinstance(select, str) else list(select),
        state=Path(state).resolve() if state else None,
        next_batch=next_batch,
        only=only,
        old_faults=gates.faults_of(old) if old else [],
    )
