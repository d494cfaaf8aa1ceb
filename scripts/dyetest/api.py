"""The harness as functions. The command line is a thin layer on these."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, Unpack, cast

from dyetest.common.errors import ConfigError, ResourceError, listed, unknown
from dyetest.common.options import StrPath
from dyetest.harness.incremental.command import IncrementalOptions, check_models
from dyetest.harness.model.config import ALL_TESTS, Config
from dyetest.harness.model.plans import Progress
from dyetest.harness.model.results import Results, Suggested
from dyetest.harness.reports.files import claimed_folder, write_results, write_whole
from dyetest.harness.review.command import Wanted, review_changes
from dyetest.harness.run.grading import Job, MutateOptions, PlanOptions, ReviewOptions, RunOptions, grade
from dyetest.harness.suggest.edits import Edits
from dyetest.harness.suggest.proposals import Wishes

# A suggestion can only close a gap that was found, so `suggest` looks a little further than a first try does.
_FAULTS_TO_SUGGEST_FROM = 200


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. The results so far are in `results`, and in the output folder."""

    def __init__(self, results: Results) -> None:
        super().__init__()
        self.results = results


class Unfinished(ResourceError):
    """The disk, the memory or `max_queries` ran out among the faults. The results so far are in `results`."""

    def __init__(self, cause: str, results: Results) -> None:
        super().__init__(f"{cause} Then add --resume to carry on.")
        self.results = results


def run(project_dir: StrPath | None = None, **options: Unpack[RunOptions]) -> Results:
    """Injects faults into a sandbox copy of a dbt project, and reports what its tests noticed.

    The options are the flags of `dyetest run`, with times in seconds. A gate that fails raises nothing: see
    `Results.failed_gates`. Raises ConfigError for a wrong call or file, and BuildError if nothing can be graded.
    """
    return _graded(Job(project_dir, options))


def mutate(project_dir: StrPath | None = None, *, max_mutants: int = 150, **options: Unpack[MutateOptions]) -> Results:
    """Makes small slips in a sandbox copy of the models' SQL, and reports which data tests and unit tests noticed.

    They are in `Results.mutants`. Gates and errors are as for `run`.
    """
    for name in options.keys() - MutateOptions.__annotations__.keys():
        raise TypeError(unknown("argument", name, MutateOptions.__annotations__))
    return _graded(Job(project_dir, cast(RunOptions, options), mutants=max_mutants))


def _graded(job: Job) -> Results:
    with claimed_folder(job.folder):
        with job.open() as runner:
            # Saved before the clean-up, which a second Ctrl-C may cut short.
            results = _saved(job, grade(job, runner).results)
        return _finished(job, results)


def plan(project_dir: StrPath | None = None, **options: Unpack[PlanOptions]) -> Config:
    """The faults that `run` would inject with the same options, as a Config that `run` accepts."""
    job = Job(project_dir, cast(RunOptions, options))
    with job.open(1) as runner:
        _, planned = runner.prepare(job.request, strict=False, plan_only=True)
    return planned.as_config(job.request.config)


def incremental(
    project_dir: StrPath | None = None, *, fail_on_difference: bool = False, **options: Unpack[IncrementalOptions]
) -> Results:
    """Loads the inputs bit by bit in a sandbox, and compares each incremental model with a full refresh.

    The models are in `Results.incremental`. A gate that fails raises nothing: see `Results.failed_gates`.
    """
    for name in options.keys() - IncrementalOptions.__annotations__.keys():
        raise TypeError(unknown("argument", name, IncrementalOptions.__annotations__))
    job = Job(project_dir, cast(RunOptions, {**options, "next_batch": False}))
    job.request = replace(job.request, incremental_only=True)
    with claimed_folder(job.folder), job.open(1) as runner:
        results = check_models(job, runner, fail_on_difference)
        write_results(job.folder, results)
        return _finished(job, results)


def review(
    project_dir: StrPath | None = None,
    *,
    base: str | None = None,
    max_mutants: int = 10,
    fail_on_change: bool = False,
    fail_on_new_risk: bool = False,
    **options: Unpack[ReviewOptions],
) -> Results:
    """Builds the working tree and its merge base with `base` on the same data, and reports what the edits did.

    See `Results.figures`, `Results.new_risks` and `Results.review`. Gates and errors are as for `run`.
    """
    for name in options.keys() - ReviewOptions.__annotations__.keys():
        raise TypeError(unknown("argument", name, ReviewOptions.__annotations__))
    job = Job(project_dir, cast(RunOptions, options))
    if not options.get("sweep"):
        job.request = replace(job.request, sweep=False, max_faults=options.get("max_faults"))
    with claimed_folder(job.folder):
        return _finished(
            job, _saved(job, review_changes(job, Wanted(base, max_mutants, fail_on_change, fail_on_new_risk)))
        )


def suggest(
    project_dir: StrPath | None = None,
    *,
    write: bool = False,
    max_tests: int = 15,
    only_input: str | Sequence[str] = (),
    unit_tests: bool = False,
    max_mutants: int = 150,
    place: Literal["source", "staging"] | None = None,
    copy_macros: bool = False,
    **options: Unpack[RunOptions],
) -> Suggested:
    """Sweeps, and picks the few tests that stop the most of the missed damage. With `write`, adds them to the project.

    With `unit_tests`, it mutates instead. `write` takes what the last call proved, if nothing has changed since.
    """
    wishes = Wishes(max_tests, place, copy_macros)
    if place not in (None, "source", "staging"):
        raise ConfigError(unknown("place", str(place), ["source", "staging"]))
    if unit_tests and (only_input or place or copy_macros):
        raise ConfigError("--only-input, --place and --copy-macros are for data tests. Choose models with --select.")
    if unit_tests:
        job = Job(project_dir, options, mutants=max_mutants)
    else:
        job = Job(project_dir, {**options, "sweep": True}, _FAULTS_TO_SUGGEST_FROM)
        suites = list(dict.fromkeys([*job.request.config.suites[: None if job.old else 1], ALL_TESTS]))
        job.request = replace(
            job.request,
            config=job.request.config.model_copy(update={"suites": suites}),
            only_inputs=[only_input] if isinstance(only_input, str) else list(only_input),
        )
    with claimed_folder(job.folder):
        return _suggest(job, write, wishes)


def _suggest(job: Job, write: bool, wishes: Wishes) -> Suggested:
    from dyetest.harness.suggest import saved

    state, last = saved.state_of(job, wishes), saved.load(job) if write and job.cache.is_read else None
    changed = [name for name in state | last.state if state.get(name) != last.state.get(name)] if last else []
    if last and (report := job.options.get("on_progress")):
        again = f"Since the last `suggest`, {listed(changed, 3)} changed, so the tests are proven again."
        same = "this writes what the last `suggest` proved" if last.edits.files else "there is nothing to add"
        report(Progress(again if changed else f"Nothing has changed, so {same}.", is_notice=True))
    if last is None or changed:
        results, edits = _suggested(job, wishes)
        last = saved.Saved(state=state, edits=edits, results=results)
    if write:
        last.edits.write(job.dbt.project_dir)
    if not last.results.stopped:
        # A second --write adds nothing, where a new search would add the next best tests.
        saved.save(job, saved.as_written(job, wishes, last) if write else last)
    write_results(job.folder, last.results)
    write_whole(job.folder / "suggestions.diff", last.edits.diff())
    return Suggested(_finished(job, last.results), last.edits.diff(), last.edits.files)


def _suggested(job: Job, wishes: Wishes) -> tuple[Results, Edits]:
    from dyetest.harness.suggest.trial import find_gaps_to_close, propose_for, suggest_tests
    from dyetest.harness.suggest.units.command import draft_tests, suggest_unit_tests

    started, limit = time.monotonic(), job.options.get("time_limit")
    with job.open(seconds=limit and limit / 2) as runner:
        grading = grade(job, runner)
        _saved(job, grading.results)
        if job.request.mutation:
            drafts = draft_tests(runner, grading, wishes.most)
            prove = partial(suggest_unit_tests, job, grading, drafts, wishes.most)
        else:
            gaps = find_gaps_to_close(job, grading)
            arguments = job.request, gaps.faults, job.as_of, wishes
            proposed = runner.on_clean_data(grading.baseline, "Proposing tests", propose_for, *arguments)
            prove = partial(suggest_tests, job, grading, gaps, proposed, wishes)
    return grading.results, prove(limit and max(limit - (time.monotonic() - started), 1))


def _saved(job: Job, results: Results) -> Results:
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
        job.cache.finish()
    return results
