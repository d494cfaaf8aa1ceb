"""The harness as functions. The command line is a thin layer on these."""

import time
from dataclasses import replace
from typing import Unpack, cast

from dyetest.common.errors import ResourceError
from dyetest.common.options import StrPath
from dyetest.harness.model.config import ALL_TESTS, Config
from dyetest.harness.model.results import Results, Suggested
from dyetest.harness.reports.files import prepare_folder, write_results
from dyetest.harness.runner.grading import Grading, Job, PlanOptions, RunOptions, grade
from dyetest.harness.runner.runner import open_runner

# A suggestion can only close a gap that was found, so `suggest` looks much further than a first try does.
_FAULTS_TO_SUGGEST_FROM = 1000


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. The results so far are in `results`, and in the output folder."""

    def __init__(self, results: Results) -> None:
        super().__init__()
        self.results = results


class Unfinished(ResourceError):
    """The disk or the memory ran out among the faults. The results so far are in `results`."""

    def __init__(self, cause: str, results: Results) -> None:
        super().__init__(f"{cause} Then add --resume to carry on.")
        self.results = results


def run(project_dir: StrPath | None = None, **options: Unpack[RunOptions]) -> Results:
    """Injects faults into a sandbox copy of a dbt project, and reports what its tests noticed.

    The options are the flags of `dyetest run`, with times in seconds. A gate that fails raises nothing: see
    `Results.failed_gates`. Raises ConfigError for a wrong call or file, and BuildError if nothing can be graded.
    """
    job = Job(project_dir, options)
    prepare_folder(job.folder)
    with open_runner(job.dbt, job.jobs, options.get("time_limit"), options.get("on_progress")) as runner:
        # Saved before the clean-up, which a second Ctrl-C may cut short.
        results = _saved(job, grade(job, runner))
    return _finished(job, results)


def plan(project_dir: StrPath | None = None, **options: Unpack[PlanOptions]) -> Config:
    """The faults that `run` would inject with the same options, as a Config that `run` accepts."""
    job = Job(project_dir, cast(RunOptions, options))
    with open_runner(job.dbt, 1, None, options.get("on_progress")) as runner:
        _, planned = runner.prepare(job.request, strict=False, plan_only=True)
    return planned.as_config(job.request.config)


def suggest(project_dir: StrPath | None = None, *, write: bool = False, **options: Unpack[RunOptions]) -> Suggested:
    """Sweeps, and tries tests against the missed and late faults. With `write`, adds those that work to the project."""
    from dyetest.harness.suggest.trial import find_gaps_to_close, propose_for, suggest_tests

    started, limit = time.monotonic(), options.get("time_limit")
    job = Job(project_dir, {**options, "sweep": True}, _FAULTS_TO_SUGGEST_FROM)
    suites = list(dict.fromkeys([*job.request.config.suites[: None if job.old else 1], ALL_TESTS]))
    job.request = replace(job.request, config=job.request.config.model_copy(update={"suites": suites}))
    prepare_folder(job.folder)
    with open_runner(job.dbt, job.jobs, limit and limit / 2, options.get("on_progress")) as runner:
        grading = grade(job, runner)
        _saved(job, grading)
        gaps = find_gaps_to_close(job, grading)
        proposals = runner.on_clean_data(grading.baseline, "Proposing tests", propose_for, job.request, gaps.faults)
    changes = suggest_tests(job, grading, gaps, proposals, limit and max(limit - (time.monotonic() - started), 1))
    if write:
        changes.write()
    return Suggested(_finished(job, _saved(job, grading)), changes.diff(), changes.files)


def _saved(job: Job, grading: Grading) -> Results:
    results = grading.results
    try:
        write_results(job.folder, results)
    except ResourceError as error:
        results.stop_cause = results.stop_cause or str(error)
    if results.stop_cause:
        raise Unfinished(results.stop_cause, results)
    if results.stopped == "interrupted":
        raise Interrupted(results)
    return results


def _finished(job: Job, results: Results) -> Results:
    if not results.stopped:
        job.journal.remove()
    return results
