"""What one worker process can be asked to do. It owns one dbt and one sandbox."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import duckdb

from dyetest.common.errors import ConfigError, gist
from dyetest.common.sql import Connection
from dyetest.common.yaml_files import dump_yaml
from dyetest.dbt.target import Target
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.engines.real_dbt import DbtEngine
from dyetest.harness.engines.rendering import NeedsDbt
from dyetest.harness.engines.replay import ReplayEngine
from dyetest.harness.engines.stability import check_stability
from dyetest.harness.model.baseline import Baseline, SandboxDir
from dyetest.harness.model.clock import Clock
from dyetest.harness.model.placement import placement_for
from dyetest.harness.model.plans import Plan, Request
from dyetest.harness.model.records import Experiment, Trial
from dyetest.harness.model.scope import find_scope, select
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
        self.hides_values = False
        """Known before there is a baseline, whose errors may quote values."""
        self.secrets, self.placement = target.secrets(), placement_for(target.adapter)

    @abstractmethod
    def build(self, request: Request) -> tuple[Baseline, bytes]:
        """Builds the clean project. Returns the manifest too, for the other workers."""

    @abstractmethod
    def adopt(self, baseline: Baseline, manifest: bytes) -> None: ...

    def check_stability(self) -> Baseline:
        check_stability(self._engine)
        return self._baseline

    def plan(self, request: Request) -> Plan:
        check_importance(self._baseline)
        return make_plan(self._clean_data(), self._baseline, request)

    def on_clean_data(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(self._clean_data(), self._baseline, *arguments)

    def run(self, experiment: Experiment) -> Trial:
        try:
            return self._run(experiment)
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

    def _run(self, experiment: Experiment) -> Trial:
        slow_because = None
        if experiment.engine == "auto":
            try:
                return self._replayed(experiment)
            except NeedsDbt as obstacle:
                slow_because = str(obstacle)
        trial = self._built(experiment)
        trial.slow_because = slow_because
        return trial

    def _built(self, experiment: Experiment) -> Trial:
        return self._engine.run(experiment)

    def _replayed(self, experiment: Experiment) -> Trial:
        if self._obstacle:
            raise NeedsDbt(self._obstacle)
        try:
            return self._replay_engine().run(experiment)
        except duckdb.Error as error:
            reason = f"replay failed: {gist(error)}"
            self._obstacle = None if self._replay else reason
            self._replay = None
            raise NeedsDbt(reason) from None
