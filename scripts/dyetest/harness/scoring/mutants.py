"""What the verdicts on mutants add up to: a score for each model, the findings, and each unit test's record."""

from collections import Counter
from collections.abc import Iterable
from math import prod

from dyetest.harness.changes.plan import Plan
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import ALL_TESTS
from dyetest.harness.model.coverage import Coverage, Graded, Ungraded
from dyetest.harness.model.results import Results, TestAudit
from dyetest.harness.model.verdicts import JUDGED, MutantResult
from dyetest.harness.scoring.damage import COSMETIC
from dyetest.harness.scoring.findings import score, summarise_suite
from dyetest.harness.scoring.waivers import mutant_waiver_uses

_UNMEASURED = 0.5
_MOST_RANKED = 50


def summarise_mutants(baseline: Baseline, plan: Plan, mutants: list[MutantResult], with_packages: bool) -> Results:
    project, scope = baseline.project, baseline.scope
    unit_tests = _audit_unit_tests(baseline, plan, mutants)
    tests = [*project.names(scope.suites[ALL_TESTS] & scope.nodes), *(test.name for test in unit_tests)]
    ranks = {mutant.name: rank for rank, group in enumerate(find_slips(mutants)) for mutant in group}
    models = []
    for model in plan.models:
        own = [mutant for mutant in mutants if mutant.model == model.name]
        inert = sum(mutant.outcome == "inert" for mutant in own)
        models.append(model.model_copy(update={"score": score(own), "inert": inert}))
    return Results(
        score=score(mutants),
        coverage=_coverage(baseline, mutants, with_packages),
        faults=[],
        mutants=sorted(mutants, key=lambda mutant: ranks.get(mutant.name, len(ranks))),
        mutated_models=models,
        unit_tests=unit_tests,
        suites={ALL_TESTS: summarise_suite(ALL_TESTS, sorted(tests), mutants, [])},
        waivers=mutant_waiver_uses(baseline, mutants),
    )


def find_slips(mutants: Iterable[MutantResult]) -> list[list[MutantResult]]:
    """The misses, with those of one line together and the worst first, in an order in which the first ones differ."""
    lines: dict[tuple[str, int], list[MutantResult]] = {}
    misses = sorted((one for one in mutants if one.outcome == "missed" and not one.waived), key=lambda one: one.name)
    for mutant in sorted(misses, key=_urgency, reverse=True):
        lines.setdefault((mutant.file, mutant.line), []).append(mutant)
    groups, told, found = list(lines.values()), Counter[object](), list[list[MutantResult]]()

    def standing(group: list[MutantResult]) -> tuple[bool, float]:
        is_serious, harm = _urgency(group[0])
        return is_serious, harm * prod(share ** told[trait] for trait, share in _traits(group[0]).items())

    while groups and len(found) < _MOST_RANKED:
        found.append(max(groups, key=standing))
        groups.remove(found[-1])
        told.update(_traits(found[-1][0]).keys())
    return found + groups


def is_serious(mutant: MutantResult) -> bool:
    return _urgency(mutant)[0]


def _urgency(mutant: MutantResult) -> tuple[bool, float]:
    damage = _UNMEASURED if mutant.damage is None else mutant.damage
    return damage >= COSMETIC, round(damage * mutant.likelihood, 3)


def _traits(mutant: MutantResult) -> dict[object, float]:
    """For each earlier finding that shares one, a finding keeps this much of its rank."""
    figure = [(one.model, one.column) for one in mutant.impact[:1]]
    return {("model", mutant.model): 0.8, ("operator", mutant.operator): 0.9, ("figure", *figure): 0.7}


def _audit_unit_tests(baseline: Baseline, plan: Plan, mutants: list[MutantResult]) -> list[TestAudit]:
    audits = []
    for test in dict.fromkeys(test for mutant in plan.mutants for test in mutant.unit_tests):
        model = baseline.project.nodes[test.model].name
        own = [mutant for mutant in mutants if mutant.model == model and mutant.outcome in JUDGED]
        caught = [mutant for mutant in own if test.name in mutant.fired]
        audit = TestAudit(name=test.name, suite=ALL_TESTS, reached=len(own), caught=len(caught))
        audit.alone = sum(mutant.fired == [test.name] for mutant in caught)
        audit.verdict = "only_one" if audit.alone else "useful" if caught else "never_fired"
        audits += [audit] * bool(own)
    return audits


def _coverage(baseline: Baseline, mutants: list[MutantResult], with_packages: bool) -> Coverage:
    project, scope = baseline.project, baseline.scope
    models = project.in_order(project.of_kind("model") & scope.selected - scope.set_aside)
    models = [model for model in models if with_packages or not model.is_in_a_package]
    causes = {name: one.reason for one in scope.left_out for name in [one.name, *one.below] if one.what != "hook"}
    tests = project.of_kind("test") & project.below(model.id for model in models)
    return Coverage(
        inputs=Graded(graded=0, total=0),
        models=Graded(graded=len({one.model for one in mutants if one.outcome in JUDGED}), total=len(models)),
        tests=Graded(graded=len(tests & scope.nodes), total=len(tests)),
        ungraded=[
            Ungraded(name=model.name, reason=causes.get(model.name, "it was not built"), selector=model.name)
            for model in models
            if model.id in scope.feeds_served - scope.nodes
        ],
    )
