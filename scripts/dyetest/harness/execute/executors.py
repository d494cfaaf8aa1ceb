"""The executors of one workspace, quickest first. Each gives a trial or declines, and then the next is asked."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Protocol

import duckdb

from dyetest.common.errors import gist
from dyetest.common.sql import Connection
from dyetest.harness.checks.outside.suites import checkers_reached
from dyetest.harness.execute.local import LocalExecutor
from dyetest.harness.execute.real_dbt import DbtExecutor
from dyetest.harness.execute.replay import Replay
from dyetest.harness.execute.stability import check_by_replay, check_with_dbt, leave_out_unsteady
from dyetest.harness.execute.unit_tests import UnitTests
from dyetest.harness.model.baseline import Baseline, Draft
from dyetest.harness.model.change import Change, Experiment
from dyetest.harness.model.records import Declined, EngineChoice, NodeRun, Trial
from dyetest.harness.observe.observer import Watcher
from dyetest.harness.workspaces.site import Site
from dyetest.harness.workspaces.workspace import Workspace


class Executor(Protocol):
    def run(self, experiment: Experiment) -> Trial:
        """Raises Declined where its answer might not be dbt's."""


class ReplayExecutor:
    def __init__(self, workspace: Workspace, watchers: Sequence[Watcher]) -> None:
        self._workspace, self._watchers = workspace, watchers
        self._replays: dict[frozenset[str], Replay] = {}
        """By the models that add to an earlier load. They share one overlay."""
        self._obstacle = workspace.replay_obstacle()

    def run(self, experiment: Experiment) -> Trial:
        with self.replaying(experiment.change) as replay:
            return replay.run(experiment, self._watchers)

    @contextmanager
    def replaying(self, change: Change | None = None) -> Iterator[Replay]:
        workspace, baseline = self._workspace, self._workspace.baseline
        if change and (wanted := checkers_reached(baseline, baseline.roots_of(change))):
            raise Declined(f"the checker {wanted[0].name} needs the whole database")
        if self._obstacle:
            raise Declined(self._obstacle)
        try:
            overlay, adding = workspace.overlay(anew=not self._replays), frozenset(baseline.earlier)
            replay = self._replays[adding] = self._replays.get(adding) or Replay(workspace.dbt, overlay, baseline)
            replay.baseline = baseline
            yield replay
        except duckdb.Error as error:
            reason = f"replay failed: {gist(error)}"
            self._obstacle = None if self._replays else reason
            self._replays = {}
            raise Declined(reason) from None


class Executors:
    def __init__(self, site: Site, workspace: Workspace, watchers: Sequence[Watcher] = ()) -> None:
        watchers = [UnitTests(workspace.dbt), *watchers]
        self.site, self.workspace, self._watchers = site, workspace, watchers
        self.replay, self._dbt = ReplayExecutor(workspace, watchers), DbtExecutor(workspace, watchers)
        self._local: LocalExecutor | None = None

    @property
    def baseline(self) -> Baseline:
        return self.workspace.baseline

    def run(self, experiment: Experiment) -> Trial:
        """A fault that the next load keeps from the readers, as it is in old rows, is tried in a full refresh."""
        baseline, trial = self.baseline, self._run(experiment)
        reached = {node.id for node in baseline.reach(experiment.change)} & baseline.earlier.keys()
        trial.build = "next_load" if reached else None
        refreshed, seen = baseline.refreshed, trial.changed | trial.unsure | trial.runs.keys()
        if not experiment.change.footprint.is_harmful or seen & baseline.scope.served:
            return trial
        unmoved = (reached - seen) & (refreshed or baseline).scope.nodes
        passed_over = {model for model in unmoved if baseline.project.nodes[model].parents & trial.altered}
        passed_over |= unmoved & experiment.change.models if not experiment.change.loads else set()
        if not (refreshed and passed_over - refreshed.earlier.keys()):
            nodes = baseline.project.in_order(passed_over & baseline.with_history)
            untried = [node.name for node in nodes if node.increment and not node.increment.survives_refresh]
            if untried and not (trial.runs or trial.doubt):
                trial.doubt = (
                    f"The next load leaves {untried[0]} as it is. Its full refresh can't be compared, as your table "
                    "has rows that the inputs no longer give. Try --no-next-batch."
                )
            return trial
        with self.on(refreshed):
            later = self._run(experiment)
        shows_more = (later.changed | later.unsure | later.runs.keys()) - seen
        return replace(later, build="full_refresh") if shows_more and trial.runs.keys() <= later.runs.keys() else trial

    def check_stability(self, engine: EngineChoice) -> None:
        """The workspace gets a baseline that knows what varies by itself."""
        baseline, refreshed = self._built_again(engine), self.baseline.for_a_refresh()
        if refreshed.earlier.keys() != baseline.earlier.keys():
            with self.on(replace(refreshed, scope=baseline.scope)):
                baseline = baseline.with_refreshed(self._built_again(engine))
        self.workspace.baseline = replace(baseline, mirror=self.site.mirror(baseline) if engine == "local" else None)

    @contextmanager
    def on(self, baseline: Baseline) -> Iterator[None]:
        """Another way to build the same clean rows."""
        usual, self.workspace.baseline = self.baseline, baseline
        try:
            yield
        finally:
            self.workspace.baseline = usual

    def _run(self, experiment: Experiment) -> Trial:
        reasons: list[str] = []
        for executor in self._quicker_than_dbt(experiment.engine):
            try:
                return replace(executor.run(experiment), slow_because=next(iter(reasons), None))
            except Declined as reason:
                reasons.append(str(reason))
        return replace(self._dbt.run(experiment), slow_because=next(iter(reasons), None))

    def _built_again(self, engine: EngineChoice) -> Baseline:
        draft = None
        if engine != "dbt":
            with suppress(Declined), self.replay.replaying() as replay:
                draft = check_by_replay(replay, self._judge_second_build)
        return self._frozen(draft or check_with_dbt(self.workspace, self._judge_second_build))

    def most_clean_data(self) -> tuple[Connection, Baseline]:
        """As many of the clean inputs' rows as this machine has."""
        return self.site.clean_data(self.baseline), self.baseline

    def _quicker_than_dbt(self, engine: EngineChoice) -> Iterator[Executor]:
        if engine == "local" and self.baseline.mirror:
            self._local = self._local or LocalExecutor(self.site, self.baseline.mirror, self._watchers)
            yield self._local
        if engine != "dbt":
            yield self.replay

    def _judge_second_build(self, draft: Draft, runs: dict[str, NodeRun]) -> None:
        leave_out_unsteady(draft, runs)

    def _frozen(self, draft: Draft) -> Baseline:
        return draft.frozen()
