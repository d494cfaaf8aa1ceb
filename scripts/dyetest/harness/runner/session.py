"""What one worker process can be asked to do. It owns one dbt and one sandbox."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, Self

import duckdb

from dyetest.common.errors import ConfigError, gist
from dyetest.common.sql import Connection
from dyetest.common.yaml_files import dump_yaml
from dyetest.dbt.target import Target
from dyetest.harness.backends.server.on_whole_data import NotOnServer
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.engines.open_questions import is_held
from dyetest.harness.engines.real_dbt import DbtEngine
from dyetest.harness.engines.rendering import NeedsDbt
from dyetest.harness.engines.replay import ReplayEngine
from dyetest.harness.engines.stability import check_by_replay, check_with_dbt
from dyetest.harness.model.baseline import Baseline, SandboxDir
from dyetest.harness.model.clock import Clock
from dyetest.harness.model.config import Fault
from dyetest.harness.model.placement import placement_for
from dyetest.harness.model.plans import Plan, Request
from dyetest.harness.model.records import Experiment, Trial
from dyetest.harness.model.scope import find_scope, select
from dyetest.harness.model.variation import Variation
from dyetest.harness.planner.planning import make_plan
from dyetest.harness.runner.pool import Setup
from dyetest.harness.scoring.damage import check_importance


class Session(ABC):
    _dbt: Dbt
    _baseline: Baseline

    def __init__(self, setup: Setup, target: Target) -> None:
        self._setup, self._target = setup, target
        self._replay: ReplayEngine | None = None
        self._obstacle: str | None = None
        self._whole: Self | None = None
        self.hides_values = False
        """Known before there is a baseline, whose errors may quote values."""
        self.budget = setup.budget
        self.secrets, self.placement = target.secrets(), placement_for(target.adapter)

    @abstractmethod
    def build(self, request: Request) -> tuple[Baseline, bytes]:
        """Builds the clean project. Returns the manifest too, for the other workers."""

    @abstractmethod
    def adopt(self, baseline: Baseline, manifest: bytes) -> None: ...

    def check_stability(self, request: Request) -> Baseline:
        if request.engine != "dbt":
            with suppress(NeedsDbt), self._replaying() as replay:
                check_by_replay(replay, self._baseline)
                return self._baseline
        check_with_dbt(self._engine)
        return self._baseline

    def plan(self, request: Request) -> Plan:
        check_importance(self._baseline)
        return make_plan(self._clean_data(), self._baseline, request)

    def on_clean_data(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """On the whole data, unless only its sample is on this machine."""
        session = self._whole_session() if self._baseline.whole and self.placement.inputs_in == "files" else self
        return function(session._clean_data(), session._baseline, *arguments)

    def run(self, experiment: Experiment) -> Trial:
        try:
            return self._run_sampled(experiment) if self._baseline.sample else self._run(experiment)
        except (ConfigError, duckdb.DataError) as error:
            return Trial("dbt", note=f"it could not be made. {gist(error)}")

    @property
    @abstractmethod
    def _engine(self) -> DbtEngine: ...

    @abstractmethod
    def _clean_data(self) -> Connection:
        """A DuckDB that can read the clean inputs."""

    @abstractmethod
    def _replay_engine(self) -> ReplayEngine:
        """Raises NeedsDbt if no fault can be replayed."""

    @abstractmethod
    def _twin(self) -> Self:
        """A session on the whole data, with the same dbt and the same sandbox."""

    @abstractmethod
    def _step_aside(self) -> None:
        """The twin is about to use what the two share."""

    def _check_whole_can_run(self, experiment: Experiment) -> None:  # noqa: B027
        """Raises NotOnServer if it is known beforehand that it can't."""

    def _write_profiles(self, profiles: dict[str, Any]) -> None:
        (self._setup.folder / "profiles.yml").write_text(dump_yaml(profiles), encoding="utf-8")

    def _survey(self, request: Request) -> Baseline:
        """Parses the project. The baseline knows what to build, and nothing is built yet."""
        self.hides_values = not request.samples
        self._dbt.clock = Clock(request.now, dialect=self.placement.dialect)
        self._dbt.load()
        selector = self._dbt.selections(request.state)
        selected = select(selector, request.config, request.select, bool(request.state), bool(request.old_faults))
        project = self._dbt.project()
        scope = find_scope(project, request.config, selected, [fault.input for fault in request.old_faults])
        if request.only_inputs:
            scope.confine_to(request.only_inputs)
        if request.tests_only:
            wanted = set().union(*scope.suites.values(), *(found.ids for found in scope.inputs.values()))
            scope.nodes &= wanted | project.above(wanted)
        clean = SandboxDir(self._setup.scratch / "clean")
        baseline = Baseline(
            project,
            scope,
            list(self._target.catalogs),
            clean,
            {},
            0,
            hides_values=self.hides_values,
            placement=self.placement,
            clock=self._dbt.clock,
        )
        baseline.importance = {name.lower(): weight for name, weight in request.config.importance.items()}
        baseline.waivers = request.config.waivers
        return baseline

    def _run_sampled(self, experiment: Experiment) -> Trial:
        """On the sample, and then on the whole data as far as the sample leaves anything open."""
        baseline, change = self._baseline, experiment.change
        roots = baseline.roots_of(change)
        if experiment.on_whole or any(node.checker for node in baseline.reach(roots)):
            trial = Trial("dbt", open={min(roots): "ok"})
        else:
            trial = self._run(experiment)
            if isinstance(change, Fault) and trial.sql and not trial.rows and not is_held(baseline, change):
                trial.open[min(roots)] = "ok"
        try:
            if trial.open:
                self._check_whole_can_run(experiment)
                with self._on_whole() as whole:
                    return whole._settle(experiment, trial)
        except (NotOnServer, ConfigError) as obstacle:
            trial.open_because = str(obstacle).rstrip(".")
        return trial

    def _settle(self, experiment: Experiment, sampled: Trial) -> Trial:
        """In the session on the whole data. A few tests are cheaper to evaluate than a build."""
        if experiment.engine != "dbt" and sampled.open.keys() <= self._baseline.project.of_kind("test"):
            with suppress(NeedsDbt):
                found = self._replayed(experiment, sampled)
                # Through views, any other error may be that of a model, and be blamed on the wrong node.
                errors = (node for node, run in found.runs.items() if run.status == "error")
                if found.rows and all(sampled.open.get(node) == "error" for node in errors):
                    sampled.runs |= found.runs
                    sampled.failing_rows |= found.failing_rows
                    sampled.reached_tests |= sampled.open.keys()
                    sampled.settled, sampled.open = set(sampled.open), {}
                    return sampled
        is_local = self.placement.inputs_in == "files"
        # Showing a test's failing rows would fetch them all.
        trial = self._run(replace(experiment, samples=experiment.samples and is_local))
        if not (trial.rows or is_local or experiment.on_whole) and trial.sql:
            raise NotOnServer("it changes no row of the sample, and the server can't look for others")
        trial.on_whole = True
        return trial

    @contextmanager
    def _on_whole(self) -> Iterator[Self]:
        self._step_aside()
        whole = self._whole_session()
        try:
            yield whole
        finally:
            whole._step_aside()

    def _whole_session(self) -> Self:
        if self._whole is None:
            whole = self._baseline.whole
            assert whole
            # Only the sample was built twice, so it is not known how far these vary on the whole data.
            for model, variation in self._baseline.variations.items():
                rows = whole.contents[model].rows or 0
                whole.variations[model] = Variation((rows, rows), variation.by_chance, is_comparable=False)
            self._whole = self._twin()
            self._whole._replay = self._whole._obstacle = None
        return self._whole

    def _run(self, experiment: Experiment) -> Trial:
        slow_because = None
        if experiment.engine != "dbt":
            try:
                return self._replayed(experiment)
            except NeedsDbt as obstacle:
                slow_because = str(obstacle)
        trial = self._built(experiment)
        trial.slow_because = slow_because
        return trial

    def _built(self, experiment: Experiment) -> Trial:
        return self._engine.run(experiment)

    def _replayed(self, experiment: Experiment, sampled: Trial | None = None) -> Trial:
        with self._replaying() as replay:
            return replay.evaluate(experiment, sampled) if sampled else replay.run(experiment)

    @contextmanager
    def _replaying(self) -> Iterator[ReplayEngine]:
        if self._obstacle:
            raise NeedsDbt(self._obstacle)
        try:
            yield self._replay_engine()
        except duckdb.Error as error:
            reason = f"replay failed: {gist(error)}"
            self._obstacle = None if self._replay else reason
            self._replay = None
            raise NeedsDbt(reason) from None
