"""Building a sample, and running each change on it, and then on the whole data as far as that leaves anything open."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from dyetest.common.errors import ConfigError
from dyetest.common.sql import Connection
from dyetest.databases.base import Database
from dyetest.harness.execute.executors import Executors
from dyetest.harness.model.baseline import Baseline, Draft
from dyetest.harness.model.change import Change, Experiment
from dyetest.harness.model.plans import Request
from dyetest.harness.model.records import Declined, NodeRun, Trial
from dyetest.harness.model.sample import Sample
from dyetest.harness.model.variation import Variation
from dyetest.harness.sampling import limits
from dyetest.harness.sampling.draw import draw_sample, large_inputs
from dyetest.harness.sampling.open_questions import OpenQuestions, is_held
from dyetest.harness.workspaces.next_batch import TwoLoads
from dyetest.harness.workspaces.site import Site, Store
from dyetest.harness.workspaces.workspace import CannotPatch, Workspace


def sampled_if_large(site: Site, whole: Draft, request: Request, loads: TwoLoads | None) -> Draft:
    if not large_inputs(whole, request, site.sampled_above)[0]:
        return site.take_whole(whole, loads)
    draft = site.take_sample(whole, _Sampler(request), loads)
    limits.find_limits(draft)
    return draft


def executors_of(site: Site, workspace: Workspace) -> Executors:
    sample = workspace.baseline.sample
    return _OnSample(site, workspace, sample) if sample else Executors(site, workspace)


class _Sampler:
    note_failures = staticmethod(limits.note_failures)

    def __init__(self, request: Request) -> None:
        self._request = request

    def draw(self, db: Database, whole: Draft, sources: dict[str, str], store: Store) -> dict[str, str]:
        self._sample, drawn = draw_sample(db, whole, self._request, sources, store)
        return drawn

    def start_from(self, whole: Draft, is_whole_at_hand: bool) -> Draft:
        return limits.start_from(whole, replace(self._sample, is_whole_at_hand=is_whole_at_hand))


class _OnSample(Executors):
    def __init__(self, site: Site, workspace: Workspace, sample: Sample) -> None:
        super().__init__(site, workspace, [lambda *seen: OpenQuestions(*seen).note()])
        self._sample = sample

    @cached_property
    def _whole(self) -> Executors:
        return Executors(self.site, self.site.open_whole(self.baseline))

    def run(self, experiment: Experiment) -> Trial:
        baseline, change = self.baseline, experiment.change
        roots = baseline.roots_of(change)
        if experiment.on_whole or any(node.checker for node in baseline.reach(change)):
            trial = Trial("dbt", open={min(roots): "ok"})
        else:
            trial = super().run(experiment)
            if trial.sql and not trial.rows and not is_held(baseline, change):
                trial.open[min(roots)] = "ok"
        try:
            if trial.open:
                self._whole.workspace.check_possible(change)
                if not self._settle_tests(experiment, trial):
                    return self._run_on_whole(experiment)
        except (CannotPatch, ConfigError) as obstacle:
            trial.open_because = str(obstacle).rstrip(".")
            if experiment.on_whole:
                return Trial("dbt", doubt="It can't be made in the whole data.", note=trial.open_because)
        trial.is_sampled = not self._sample.cut.isdisjoint(roots | baseline.project.below(roots))
        self._dilute(change, trial)
        return trial

    def most_clean_data(self) -> tuple[Connection, Baseline]:
        return self._whole.most_clean_data() if self._sample.is_whole_at_hand else super().most_clean_data()

    def _settle_tests(self, experiment: Experiment, sampled: Trial) -> bool:
        """A few tests are cheaper to evaluate on the whole data than a build."""
        if (
            experiment.engine == "dbt"
            or sampled.build == "full_refresh"
            or not sampled.open.keys() <= self.baseline.project.of_kind("test")
        ):
            return False
        with suppress(Declined):
            with self._whole.replay.replaying(experiment.change) as replay:
                found = replay.evaluate(experiment, sampled.open.keys(), sampled)
            # Through views, any other error may be that of a model, and be blamed on the wrong node.
            errors = (node for node, run in found.runs.items() if run.status == "error")
            if found.rows and all(sampled.open.get(node) == "error" for node in errors):
                sampled.runs |= found.runs
                sampled.failing_rows |= found.failing_rows
                sampled.reached_tests |= sampled.open.keys()
                sampled.settled, sampled.open = set(sampled.open), {}
                return True
        return False

    def _run_on_whole(self, experiment: Experiment) -> Trial:
        is_at_hand = self._sample.is_whole_at_hand
        # Showing a test's failing rows would fetch them all.
        trial = self._whole.run(replace(experiment, samples=experiment.samples and is_at_hand))
        if not (trial.rows or is_at_hand or experiment.on_whole) and trial.sql:
            raise CannotPatch("it changes no row of the sample, and the server can't look for others")
        stored = self.baseline.project.in_order(self.baseline.whole.contents.keys())
        counts = {node.id: self.baseline.whole.contents[node.id].rows for node in stored if node.is_stored_model}
        return replace(trial, row_counts=counts | trial.row_counts)

    def _dilute(self, change: Change, trial: Trial) -> None:
        """One faulty row weighs less among all rows. A fault in a share of the rows weighs the same."""
        baseline, name = self.baseline, next(iter(change.inputs), "")
        if name in self._sample.inputs and is_held(baseline, change):
            share = (baseline.contents[min(baseline.ids_of([name]))].rows or 0) / max(baseline.rows_of(name), 1)
            for at, effect in enumerate(trial.effects):
                is_spread = effect.model not in self._sample.mixed or effect.role in ("measure", "number")
                if is_spread and effect.error != 1:  # An error of 1 is that of a whole column.
                    trial.effects[at] = replace(effect, error=effect.error * share)

    def _judge_second_build(self, draft: Draft, runs: dict[str, NodeRun]) -> None:
        known, mixed = len(draft.scope.left_out), draft.project.names(self._sample.mixed)
        super()._judge_second_build(draft, {node: run for node, run in runs.items() if node not in self._sample.red})
        for entry in (entry for entry in draft.scope.left_out[known:] if entry.name in mixed):
            entry.broken = False  # On the whole data it may be steady.

    def _frozen(self, draft: Draft) -> Baseline:
        # Only the sample was built twice, so it is not known how far these vary on the whole data.
        whole = draft.whole.draft()
        for model, variation in draft.variations.items():
            rows = whole.contents[model].rows or 0
            whole.variations[model] = Variation((rows, rows), variation.by_chance, is_comparable=False)
        return replace(draft, sample_of=whole).frozen()
