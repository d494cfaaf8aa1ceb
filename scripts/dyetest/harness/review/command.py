"""One run of `dyetest review`. The base and the working tree each get a runner, and are built side by side."""

from collections.abc import Callable, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from dyetest.common.errors import DyetestError
from dyetest.common.scratch import scratch_space
from dyetest.databases.budget import Allowance
from dyetest.harness.changes.plan import Plan
from dyetest.harness.incremental.command import check_models
from dyetest.harness.model.baseline import Baseline, Draft
from dyetest.harness.model.comparison import Comparison
from dyetest.harness.model.config import ALL_TESTS, Config, load_config
from dyetest.harness.model.novelty import Outline
from dyetest.harness.model.plans import Mutation, Progress, Request
from dyetest.harness.model.results import Results
from dyetest.harness.model.review import Review
from dyetest.harness.model.verdicts import IncrementalResult
from dyetest.harness.reports.review import change_failures
from dyetest.harness.review import account, risks
from dyetest.harness.review.checkout import Base, check_out
from dyetest.harness.review.edits import Edits, suspects
from dyetest.harness.run.grading import Ending, Job, apply_limits, results_of, try_all
from dyetest.harness.run.runner import Runner, schedule
from dyetest.harness.scoring import gates
from dyetest.harness.scoring.exemptions import new_exemptions
from dyetest.harness.scoring.risks import risk_gate
from dyetest.harness.scoring.summary import Tally

_FAULTS, _FAULTS_FOR_A_TEST, _MOST_FAULTS, _MUTANTS_FOR_A_TEST = 12, 30, 150, 30
_BY_FAULTS = ("damage_grew", "new_input", "new_column", "new_model", "noticed_less", "removed_test")
T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Wanted:
    base: str | None
    max_mutants: int
    fail_on_change: bool
    fail_on_new_risk: bool


def review_changes(job: Job, wanted: Wanted) -> Results:
    with scratch_space() as scratch:
        base = check_out(job.dbt.project_dir, wanted.base, scratch)
        jobs = _job_for(job, base), _job_for(job, None)
        found = _Review(jobs, base, wanted, is_wide=job.request.sweep)
        results = found.run()
        if found.is_narrow and not results.stopped and any(risk.kind in _BY_FAULTS for risk in results.new_risks):
            # A test that the edits do not reach may yet notice those faults.
            results = _Review(jobs, base, wanted, is_wide=True).run()
        if found.incremental and not results.stopped:
            results.incremental = _loaded(jobs[1], found.incremental, results)
            suspect = [
                one.model
                for one in results.incremental
                if one.outcome != "same" and one.model in results.changed_models
            ]
            old = _loaded(jobs[0], suspect, results) if suspect else []
            results.new_risks += risks.of_incremental(old, results.incremental)
    _apply_gates(job, wanted, results)
    return results


def _job_for(job: Job, base: Base | None) -> Job:
    side, config = copy(job), job.request.config
    if base:
        side.dbt = replace(job.dbt, shadow_dir=base.project_dir)
        report = job.options.get("on_progress")
        side.options = job.options | {"verify": 0, "on_progress": report and partial(_only_notices, report)}
        if not job.options.get("config"):
            files = [file for name in ("dyetest.yml", "dyetest.yaml") if (file := base.project_dir / name).exists()]
            config = load_config(files[0]) if files else Config()
    # A slip is missed only if it passes every test.
    config = config.model_copy(update={"suites": list(dict.fromkeys([ALL_TESTS, *config.suites]))})
    side.request, side.sides, side.jobs = replace(job.request, config=config, focus={}), 2, max(job.jobs // 2, 1)
    side.allowance = Allowance(job.allowance.most and max(job.allowance.most // 2, 1))
    return side


def _only_notices(report: Callable[[Progress], None], progress: Progress) -> None:
    if progress.is_notice:
        report(replace(progress, step=f"On the base: {progress.step}"))


class _Side:
    """One version of the project."""

    baseline: Baseline

    def __init__(self, job: Job, runner: Runner) -> None:
        self.job, self.runner, self.request = job, runner, job.request
        self.endings: list[Ending] = []

    def build(self, draft: Draft) -> None:
        self.baseline = draft
        if draft.scope.nodes:
            self.runner.build(self.request, draft.scope)
            self.baseline = self.runner.check_stability(self.request)

    def plan(self, **asked: Any) -> tuple[Request, Plan]:
        request = replace(self.request, **asked)
        return request, self.runner.plan(request)

    def tried(self, request: Request, plan: Plan) -> Results:
        tally = Tally(self.baseline, plan, schedule(self.baseline, plan, request))
        if not any(ending.was_interrupted for ending in self.endings):
            self.endings.append(try_all(self.job, self.runner, tally, partial(self.runner.keep, tally)))
        return results_of(tally, request)

    def nothing(self, mutation: Mutation | None = None) -> Results:
        return results_of(Tally(self.baseline, Plan([], [], {}, []), []), replace(self.request, mutation=mutation))

    def mutated(self, mutation: Mutation) -> Results:
        if not (mutation.models and mutation.models & self.baseline.scope.nodes):
            return self.nothing(mutation)
        engine = "auto" if self.request.engine == "local" else self.request.engine
        return self.tried(*self.plan(mutation=mutation, engine=engine))


class _Review:
    def __init__(self, jobs: tuple[Job, Job], base: Base, wanted: Wanted, is_wide: bool) -> None:
        self._jobs, self._base, self._wanted, self._is_wide = jobs, base, wanted, is_wide
        self._review = Review(base=base.name, commit=base.commit, folder=base.prefix)
        self.is_narrow = False
        """Whether it left out something that the inputs of the edited nodes reach."""
        self.incremental: list[str] = []

    def run(self) -> Results:
        with ExitStack() as stack:
            self._beside = ThreadPoolExecutor(1)
            stack.callback(self._beside.shutdown, wait=False)
            self._old, self._new = (_Side(job, stack.enter_context(job.open())) for job in self._jobs)
            return self._results(self._built())

    def _built(self) -> Edits:
        old, new = self._old, self._new
        drafts = self._both(partial(old.runner.survey, old.request), partial(new.runner.survey, new.request))
        changed = suspects(*(draft.project for draft in drafts))
        # Both sides need the same inputs, or an old one would look new.
        read = {parent for draft in drafts for parent in draft.project.above(changed & draft.project.nodes.keys())}
        # What a lost test noticed may do its damage anywhere.
        is_wide = self._is_wide or bool(changed & drafts[0].project.of_kind("test"))
        for draft in [] if new.request.sweep else drafts:
            project, wide = draft.project, draft.scope.draft()
            own = changed & project.nodes.keys(), read & project.nodes.keys()
            wide.keep_for_faults(project, *own, is_wide=True)
            draft.scope.keep_for_faults(project, *own, is_wide)
            self.is_narrow |= wide.nodes != draft.scope.nodes
        self._both(partial(old.build, drafts[0]), partial(new.build, drafts[1]))
        new.job.begin(new.runner)
        return Edits(old.baseline, new.baseline, changed)

    def _results(self, edits: Edits) -> Results:
        old, new, review = self._old, self._new, self._review
        edited = [node for node in [*edits.rewritten, *edits.added("model")] if node.id in new.baseline.scope.nodes]
        self.incremental = [node.name for node in edited if node.increment]
        of_the_code = [*risks.of_the_code(edits)]
        # Below a broken model no test runs, so every fault would look missed.
        is_broken = any(risk.kind == "broken" for risk in of_the_code)
        planned, (comparisons, results) = self._both(
            lambda: None if is_broken else self._plan_faults(edits), partial(self._try_edits, edits)
        )
        account.note_edits(results, review, edits)
        account.note_figures(results, review, edits, comparisons)
        before, after = self._try_faults(*planned) if planned else (old.nothing(), new.nothing())
        slips_before, slips_after = self._try_lost_unit_tests()
        results.review, results.faults, results.inputs = review, after.faults, after.inputs
        results.new_risks = of_the_code
        for test in results.removed_tests:
            results.new_risks += risks.of_removed_test(
                review, test, [*before.faults, *slips_before.tried], [*after.faults, *slips_after.tried]
            )
        told = {risk.name for risk in results.new_risks if risk.kind == "untested_model"}
        results.new_risks += [
            risk for risk in risks.of_faults(edits, before, after, results.removed_tests) if risk.name not in told
        ]
        results.new_exemptions = new_exemptions(before, after)
        results.reused, review.reused_on_the_base = results.reused + after.reused, before.reused
        results.not_run += list(
            dict.fromkeys(name for one in (before, after, slips_before, slips_after) for name in one.not_run)
        )
        Ending.of_all([*old.endings, *new.endings]).note_in(results)
        return results

    def _try_edits(self, edits: Edits) -> tuple[dict[str, Comparison], Results]:
        new = self._new
        comparisons: tuple[Comparison, ...] = ()
        if edits.old.contents and edits.new.contents:
            arguments = edits.old, edits.former, account.served_by_either(edits)
            comparisons = new.runner.in_workspace("Comparing the figures", _compare_builds, *arguments)
        project = edits.new.project
        models = {node.id for node in [*edits.rewritten, *edits.added("model")] if node.kind == "model"}
        lines = {project.nodes[model].name: {line.strip() for line in edits.lines[model][0]} for model in models}
        mutation = Mutation(self._wanted.max_mutants, old_lines=lines, models=models)
        return {one.model: one for one in comparisons}, new.mutated(mutation)

    def _plan_faults(self, edits: Edits) -> tuple[Request, Plan] | None:
        """On the base, since a test that is gone says which columns matter."""
        old, request = edits.old, self._old.request
        tests = [*edits.removed("test"), *(old.project.nodes[test.id] for test in edits.changed_tests)]
        focus: dict[str, Set[str]] = {
            edits.former[node.id]: edits.words_changed(node) for node in edits.rewritten if node.kind == "model"
        }
        focus |= {test.id: edits.words_of(test) for test in tests}
        if not (focus or request.sweep or edits.added("model")) or not edits.new.scope.inputs:
            return None
        most = request.max_faults or min(
            _FAULTS + _FAULTS_FOR_A_TEST * len(tests) + len(request.config.faults), _MOST_FAULTS
        )
        if not ((focus or request.sweep) and old.scope.inputs):
            return request, Plan([], [], {}, [])
        return self._old.plan(focus=focus, max_faults=most)

    def _try_faults(self, request: Request, plan: Plan) -> tuple[Results, Results]:
        def again() -> Results:
            outline = Outline.of_baseline(self._old.baseline)
            asked = {"old_faults": plan.faults, "old_seed": request.seed, "old_outline": outline}
            return self._new.tried(*self._new.plan(**asked, sweep=False, max_faults=None))

        return self._both(partial(self._old.tried, request, plan), again)

    def _try_lost_unit_tests(self) -> tuple[Results, Results]:
        then, now = (side.baseline.project.unit_tests for side in (self._old, self._new))
        gone = {test.name: test.model for test in then.values() if test.id not in now}
        models = {*gone.values()}
        before = self._old.mutated(Mutation(_MUTANTS_FOR_A_TEST * len(models), models=models))
        names = [one.name for one in before.tried if gone.keys() & one.fired]
        return before, self._new.mutated(Mutation(0, names, models=models if names else set()))

    def _both(self, on_the_base: Callable[[], T], on_the_change: Callable[[], U]) -> tuple[T, U]:
        def named() -> T:
            try:
                return on_the_base()
            except DyetestError as error:
                raise type(error)(f"On {self._base.name}, which the review compares with: {error}") from None

        if self._new.job.options.get("jobs") == 1:
            return named(), on_the_change()
        future, own = self._beside.submit(named), on_the_change()
        return future.result(), own


def _compare_builds(*arguments: Any) -> tuple[Comparison, ...]:
    """In the worker. Only that imports dbt."""
    from dyetest.harness.review.figures import compare_builds

    return compare_builds(*arguments)


def _loaded(side: Job, models: list[str], results: Results) -> list[IncrementalResult]:
    job = copy(side)
    job.request = replace(side.request, select=models, state=None, next_batch=False, incremental_only=True)
    with job.open(1) as runner:
        found = check_models(job, runner, is_gated=False)
    results.reused += found.reused * (side.dbt.shadow_dir is None)
    return found.incremental or []


def _apply_gates(job: Job, wanted: Wanted, results: Results) -> None:
    assert results.review
    review, failed = results.review, results.failed_gates
    results.nothing_selected = not (results.mutants or results.not_run)
    apply_limits(job.options, results)
    failed += results.failed_gates
    if wanted.fail_on_change:
        results.gates.append("--fail-on-change")
        failed += change_failures(review)
    if wanted.fail_on_new_risk:
        results.gates.append("--fail-on-new-risk")
        failed += risk_gate(results)
    if results.gates:
        failed += [*(risk.says for risk in results.new_risks if risk.kind == "broken"), *gates.lost_checkers(results)]
    results.failed_gates = list(dict.fromkeys(failed))
