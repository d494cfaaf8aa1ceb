"""Gathering a run's trials into its Results."""

from collections import Counter
from dataclasses import dataclass, field

from pydantic import BaseModel

from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Fault
from dyetest.harness.model.records import Experiment, Trial
from dyetest.harness.model.results import (
    BenignResult,
    FaultResult,
    InputSummary,
    LeftOut,
    ModelSummary,
    Results,
    SampledInput,
    SampleSummary,
    TestAudit,
)
from dyetest.harness.scoring.coverage import find_coverage
from dyetest.harness.scoring.findings import audit_tests, find_gaps, find_thresholds, score, scores_by, summarise_suite
from dyetest.harness.scoring.outcomes import judge_benign, judge_fault
from dyetest.harness.scoring.routing import unowned_checks
from dyetest.harness.scoring.waivers import waiver_uses


class Entry(BaseModel):
    """What one experiment adds to a tally."""

    position: int
    fault: FaultResult | None = None
    benign: BenignResult | None = None
    reached: list[str] = []


@dataclass
class Tally:
    baseline: Baseline
    experiments: list[Experiment]
    faults: dict[int, FaultResult] = field(default_factory=dict)
    benign: dict[int, BenignResult] = field(default_factory=dict)
    reached_by: dict[int, list[str]] = field(default_factory=dict)

    @property
    def reached(self) -> Counter[str]:
        return Counter(test for tests in self.reached_by.values() for test in tests)

    @property
    def is_complete(self) -> bool:
        return len(self.faults) + len(self.benign) == len(self.experiments)

    @property
    def waiting(self) -> list[int]:
        return [at for at in range(len(self.experiments)) if at not in self.faults and at not in self.benign]

    def name_at(self, position: int) -> str:
        change = self.experiments[position].change
        return change.name if isinstance(change, Fault) else f"{change.input}.{change.name}"

    def judge(self, position: int, trial: Trial) -> Entry:
        experiment = self.experiments[position]
        if isinstance(experiment.change, Fault):
            fault = judge_fault(self.baseline, experiment.change, trial, keep_sql=experiment.samples)
            return Entry(position=position, fault=fault, reached=self.baseline.project.names(trial.reached_tests))
        benign = judge_benign(self.baseline, experiment.change, trial)
        if trial.note and not trial.rows:
            benign.errors = {benign.input: trial.note}  # It could not be made, so no test has seen it.
        return Entry(position=position, benign=benign)

    def add(self, entry: Entry) -> None:
        """It replaces an earlier entry of its position. An empty one takes a verdict back."""
        self.reached_by[entry.position] = entry.reached
        self.faults.pop(entry.position, None)
        if entry.fault:
            self.faults[entry.position] = entry.fault
        elif entry.benign:
            self.benign[entry.position] = entry.benign

    def results(self, seed: int, left_out: list[LeftOut]) -> Results:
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
        return Results(
            score=score(faults),
            coverage=find_coverage(self.baseline, faults),
            sample=self._sample(),
            faults=faults,
            benign=benign,
            tests=audit_tests(suites, faults, benign, self.reached) + red,
            unowned_checks=unowned_checks(project, scope.nodes & project.of_kind("test")),
            project=project.name,
            seed=seed,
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
            models=self._models(),
            unstable={
                project.nodes[model].name: []
                if found.steady_digest is None
                else sorted({*found.columns, *found.stamps})
                for model, found in self.baseline.variations.items()
            },
            left_out=scope.left_out + left_out,
            not_run=[self.name_at(position) for position in self.waiting],
        )

    def _sample(self) -> SampleSummary | None:
        baseline, sample = self.baseline, self.baseline.sample
        if sample is None:
            return None
        inputs = [
            SampledInput(
                name=name,
                rows=baseline.contents[min(found.ids)].rows or 0,
                whole_rows=baseline.rows_of(name),
                by=drawn.by,
                share=drawn.share,
            )
            for name, found in baseline.scope.inputs.items()
            if (drawn := sample.inputs.get(name))
        ]
        tests = sample.sized & baseline.project.of_kind("test") & baseline.scope.nodes
        return SampleSummary(rows=sample.rows, inputs=inputs, whole_data_tests=sorted(baseline.project.names(tests)))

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
