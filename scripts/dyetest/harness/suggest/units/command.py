"""`dyetest suggest --unit-tests`: mutate, write tests for the misses, and prove them in a shadow of the project."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dyetest.common.errors import ConfigError
from dyetest.common.scratch import scratch_space
from dyetest.harness.changes.mutants import Mutant
from dyetest.harness.model.config import ALL_TESTS
from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.model.plans import Mutation
from dyetest.harness.model.suggestions import Suggestion
from dyetest.harness.model.verdicts import DETECTED, MutantResult
from dyetest.harness.run.grading import Grading, Job
from dyetest.harness.run.runner import Runner, schedule
from dyetest.harness.scoring.damage import COSMETIC
from dyetest.harness.scoring.findings import share_with
from dyetest.harness.scoring.summary import Tally
from dyetest.harness.suggest.changes import Changes
from dyetest.harness.suggest.edits import Edits
from dyetest.harness.suggest.proposals import unused

_WORTH_OF_UNEXERCISED = 0.1
"""Beside a miss that does all the damage that it can."""
_WORTH_OF_BREADTH = 3
"""A test of all that a model works out also fails on slips that were not tried."""
_TRIED_FOR_EACH_TEST = 6


def draft_tests(runner: Runner, grading: Grading, most: int) -> list[Any]:
    worth = {one.name: _worth(one) for one in grading.results.mutants or []}
    wanted = [mutant for mutant in grading.plan.mutants if worth.get(mutant.name) and not mutant.unique_key]
    wanted.sort(key=lambda mutant: -worth[mutant.name])
    tests, left_out = runner.in_workspace("Writing unit tests", _write_tests, wanted[: _TRIED_FOR_EACH_TEST * most])
    grading.results.left_out += left_out
    return sorted(tests, key=lambda test: -sum(worth[name] for name in test.mutants))


def _write_tests(executors: Any, mutants: Sequence[Mutant]) -> tuple[list[Any], list[LeftOut]]:
    """In the worker. Only that imports dbt."""
    from dyetest.harness.suggest.units.search import write_tests

    return write_tests(executors, mutants)


def suggest_unit_tests(job: Job, grading: Grading, drafts: list[Any], most: int, seconds: float | None) -> Edits:
    """Notes the suggestions in the results, and returns them as changes to the project."""
    results, project = grading.results, grading.baseline.project
    mutants = {one.name: one for one in results.mutants or []}
    left = {name: worth for name, one in mutants.items() if (worth := _worth(one))}
    proven = _proven(job, grading, drafts[: 2 * most], list(left), seconds)
    changes, caught = Changes(job.dbt.project_dir, grading.baseline), set[str]()
    taken = {*project.names(project.nodes), *(one.name for one in project.unit_tests.values())}
    results.suggestions = []
    while proven and len(results.suggestions) < most:
        test, noticed = max(proven, key=lambda pair: _appeal(pair[0], pair[1], left))
        proven.remove((test, noticed))
        if not (new := [name for name in left if name in noticed]):
            break
        left = {name: worth for name, worth in left.items() if name not in noticed}
        caught |= {name for name in new if mutants[name].outcome == "missed"}
        model, entry = project.nodes[test.model], test.entry(unused(test.name, taken))
        alone = Changes(job.dbt.project_dir, grading.baseline)
        alone.add_unit_test(model, entry)
        suggestion = Suggestion(
            name=entry["name"],
            input=model.name,
            column=None,
            says=" ".join(test.rules),
            yaml=changes.add_unit_test(model, entry),
            catches=new,
            file=alone.edits().files[0],
            pastes=alone.edits().pastes(),
            damage_stopped=share_with(results, ALL_TESTS, DETECTED, caught),
            damage_blocked=share_with(results, ALL_TESTS, ["caught"], caught),
        )
        results.suggestions.append(suggestion)
    results.uncaught = [name for name in left if mutants[name].outcome == "missed"]
    return changes.edits()


def _appeal(test: Any, noticed: set[str], worth: dict[str, float]) -> float:
    return sum(worth.get(name, 0) for name in noticed) * (_WORTH_OF_BREADTH if test.is_broad else 1)


def _worth(mutant: MutantResult) -> float:
    damage = 1 if mutant.damage is None else mutant.damage
    if mutant.outcome == "missed" and not mutant.waived:
        return max(damage, COSMETIC)
    return _WORTH_OF_UNEXERCISED * mutant.likelihood * (mutant.outcome == "inert")


def _proven(
    job: Job, grading: Grading, drafts: list[Any], mutants: list[str], seconds: float | None
) -> list[tuple[Any, set[str]]]:
    """The drafts that dbt passes on today's SQL, each with the mutants on which it fails."""
    project, changes, tried = grading.baseline.project, Changes(job.dbt.project_dir, grading.baseline), {}
    for number, draft in enumerate(drafts):
        model, name = project.nodes[draft.model], f"dyetest_candidate_{number}"
        try:
            changes.add_unit_test(model, draft.entry(name))
            tried[name] = draft
        except ConfigError as error:
            grading.results.left_out.append(LeftOut(name=model.name, what="unit tests for", reason=str(error)))
    models = set(project.names(draft.model for draft in tried.values()))
    names = [name for name in mutants if name.rsplit(".", 2)[0] in models]
    if not names:
        return []
    request = replace(job.request, mutation=Mutation(0, names), select=sorted(models), state=None)
    with scratch_space() as scratch:
        changes.edits().shadow(job.dbt.project_dir, scratch / "project")
        with job.open(seconds=seconds, shadow=scratch / "project", prefix="Proving the tests: ") as runner:
            baseline, plan = runner.prepare(request, strict=False)
            tally = Tally(
                baseline, plan, [replace(one, verdict_only=True) for one in schedule(baseline, plan, request)]
            )
            runner.run(tally, job.seconds_each(baseline))
    found = tally.results(request).tried
    return [
        (draft, noticed)
        for name, draft in tried.items()
        if (noticed := {one.name for one in found if name in one.fired})
    ]
