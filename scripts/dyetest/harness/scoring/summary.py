"""Gathering a run's trials into its Results."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from dyetest.harness.changes.plan import Plan
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.change import Experiment
from dyetest.harness.model.plans import Request
from dyetest.harness.model.records import Trial
from dyetest.harness.model.results import InputSummary, ModelSummary, Results, TestAudit
from dyetest.harness.model.verdicts import BenignResult, ChangeResult, FaultResult, MutantResult
from dyetest.harness.sampling.summary import summarise_sample
from dyetest.harness.scoring.coverage import find_coverage
from dyetest.harness.scoring.findings import (
    audit_tests,
    find_gaps,
    find_thresholds,
    score,
    score_without,
    scores_by,
    summarise_suite,
)
from dyetest.harness.scoring.mutants import summarise_mutants
from dyetest.harness.scoring.outcomes import grade
from dyetest.harness.scoring.routing import unowned_checks
from dyetest.harness.scoring.waivers import waiver_uses


@dataclass
class Tally:
    baseline: Baseline
    plan: Plan
    experiments: list[Experiment]
    faults: dict[int, FaultResult] = field(default_factory=dict)
    mutants: dict[int, MutantResult] = field(default_factory=dict)
    benign: dict[int, BenignResult] = field(default_factory=dict)
    reached_by: dict[int, list[str]] = field(default_factory=dict)
    reused: int = 0

    @property
    def reached(self) -> Counter[str]:
        return Counter(test for tests in self.reached_by.values() for test in tests)

    @property
    def tried(self) -> dict[int, ChangeResult]:
        return {**self.faults, **self.mutants}

    @property
    def is_complete(self) -> bool:
        return not self.waiting

    @property
    def waiting(self) -> list[int]:
        done = self.tried.keys() | self.benign.keys()
        return [at for at in range(len(self.experiments)) if at not in done]

    def name_at(self, position: int) -> str:
        return self.experiments[position].change.name

    def graded(self, position: int, trial: Trial) -> ChangeResult | BenignResult:
        return grade(self.experiments[position].change, self.baseline, trial)

    def add(self, position: int, trial: Trial | None) -> None:
        """It replaces an earlier trial of the same change. None takes a verdict back."""
        for kept in (self.faults, self.mutants, self.benign, self.reached_by):
            kept.pop(position, None)
        match trial and self.graded(position, trial):
            case FaultResult() as fault if trial:
                self.faults[position] = fault
                self.reached_by[position] = self.baseline.project.names(trial.reached_tests)
            case MutantResult() as mutant:
                self.mutants[position] = mutant
            case BenignResult() as benign:
                self.benign[position] = benign

    def results(self, request: Request) -> Results:
        baseline = self.baseline
        mutants = [self.mutants[position] for position in sorted(self.mutants)]
        results = (
            summarise_mutants(baseline, self.plan, mutants, bool(request.select))
            if request.mutation
            else self._of_faults()
        )
        results.project, results.seed, results.sample = baseline.project.name, request.seed, summarise_sample(baseline)
        results.built_from_scratch = [one.name for one in baseline.incremental_models() if not baseline.earlier]
        results.models, results.left_out = self._models(), [*baseline.scope.left_out, *self.plan.left_out]
        results.reused = self.reused
        results.not_run = [self.name_at(position) for position in self.waiting]
        results.unstable = {
            baseline.project.nodes[model].name: []
            if found.steady_digest is None
            else sorted({*found.columns, *found.stamps})
            for model, found in baseline.variations.items()
        }
        return results

    def _of_faults(self) -> Results:
        project, scope = self.baseline.project, self.baseline.scope
        faults = [self.faults[position] for position in sorted(self.faults)]
        benign = [self.benign[position] for position in sorted(self.benign)]
        suites = {
            name: summarise_suite(
                name,
                sorted(node.name for node in project.in_order(tests & scope.nodes) if node.parents or not node.checker),
                faults,
                benign,
            )
            for name, tests in scope.suites.items()
        }
        red = [
            TestAudit(name=entry.name, verdict="red_on_clean_data")
            for entry in scope.left_out
            if entry.what == "test" and all(entry.name != test.name for test in project.dropped)
        ]
        stale = [name for name in _red_today(self.baseline) if any(name in fault.fired for fault in faults)]
        return Results(
            score=score(faults),
            red_freshness_rules=stale,
            score_without_red_rules=score_without(faults, stale) if stale else None,
            coverage=find_coverage(self.baseline, faults),
            faults=faults,
            benign=benign,
            tests=audit_tests(suites, faults, benign, self.reached) + red,
            unowned_checks=unowned_checks(project, project.of_kind("test") & scope.nodes),
            suites=suites,
            findings=[found.model_copy(update={"file": self._file_of(found.input)}) for found in find_gaps(faults)],
            waivers=waiver_uses(self.baseline, faults),
            thresholds=find_thresholds(faults),
            by_input=scores_by(faults, lambda fault: fault.input),
            by_column=scores_by(faults, lambda fault: fault.column and f"{fault.input}.{fault.column}"),
            by_dimension=scores_by(faults, lambda fault: fault.dimension),
            inputs=[
                InputSummary(
                    name=name,
                    rows=self.baseline.rows_of(name),
                    aliases=project.names(found.ids),
                    file=self._file_of(name),
                    columns=list(self.baseline.contents[min(found.ids)].columns),
                )
                for name, found in scope.inputs.items()
                if name not in scope.bystanders
            ],
        )

    def _file_of(self, alias: str) -> str | None:
        """Where an input's tests are written. For a package's, those of the first model that reads it."""
        project, scope = self.baseline.project, self.baseline.scope
        ids = scope.inputs[scope.aliases[alias]].ids
        nodes = [*project.in_order(set(ids)), *project.in_order(project.below(ids))]
        return next((node.declaration.file for node in nodes if node.declaration), None)

    def _models(self) -> list[ModelSummary]:
        project, scope, contents = self.baseline.project, self.baseline.scope, self.baseline.contents
        return [
            ModelSummary(
                name=node.name,
                rows=contents[node.id].rows if node.id in contents else None,
                parents=project.names(node.parents),
                served=node.id in scope.served,
                columns=list(contents[node.id].columns) if node.id in scope.served and node.id in contents else None,
                file=node.declaration.file if node.declaration else None,
            )
            for node in project.in_order(scope.nodes & project.of_kind("model"))
        ]


def _red_today(baseline: Baseline) -> Iterator[str]:
    for node in baseline.project.in_order(baseline.newest_loads.keys()):
        rule, newest = node.freshness, baseline.whole.newest_loads[node.id]
        limits = [limit for limit in (rule.warn_after, rule.error_after) if limit is not None] if rule else []
        if newest is not None and any(baseline.clock.now.timestamp() - newest > limit for limit in limits):
            yield node.name
