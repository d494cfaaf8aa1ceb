"""The session on DuckDB, whose sandbox is a copy of the user's database files."""

import os

from dyetest.common.sql import Connection
from dyetest.dbt.target import Target
from dyetest.harness.backends.duckdb.catalog import attach_clean
from dyetest.harness.backends.duckdb.clean_build import build_clean, freeze
from dyetest.harness.backends.duckdb.engine import DuckDBEngine
from dyetest.harness.backends.duckdb.overlay import DuckDBOverlay
from dyetest.harness.checkers.launch import Launcher
from dyetest.harness.checkers.suites import checkers_reached, enrol_checkers, run_checkers
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.engines.next_batch import build_in_two_loads
from dyetest.harness.engines.rendering import NeedsDbt
from dyetest.harness.engines.replay import ReplayEngine, whole_project_obstacle
from dyetest.harness.model.baseline import Baseline, SandboxDir
from dyetest.harness.model.plans import Request
from dyetest.harness.model.records import Experiment, Trial
from dyetest.harness.planner.planning import newest_periods
from dyetest.harness.runner.pool import Setup
from dyetest.harness.runner.session import Session
from dyetest.harness.sandbox.copies import copy_database, copy_project_files
from dyetest.harness.sandbox.file_guard import FileGuard


class DuckDBSession(Session):
    def __init__(self, setup: Setup, target: Target) -> None:
        super().__init__(setup, target)
        self._sandbox = SandboxDir(setup.folder / "sandbox")
        self._sandbox.create()
        os.chdir(self._sandbox.cwd)
        self._write_profiles(target.profiles_at(self._sandbox.databases, setup.limits))
        self._guard = FileGuard(setup.scratch, setup.options.project_dir)
        self._dbt = Dbt(setup.options, target, setup.folder, self._guard)
        self._has_stale_files = True

    def build(self, request: Request) -> tuple[Baseline, bytes]:
        for catalog, original in self._target.catalogs.items():
            if original:
                copy_database(original, self._sandbox.database(catalog))
        baseline = self._survey(request)
        baseline.has_plugins = any(self._target.rendered.get(key) for key in ("plugins", "filesystems"))
        if any(node.python for node in baseline.project.nodes.values()):
            copy_project_files(self._setup.options.project_dir, self._sandbox.cwd)
        self.adopt(baseline, b"")
        build_clean(self._dbt, self._sandbox, baseline)
        if request.next_batch and baseline.scope.inputs:
            with self._engine.opened() as db, self._engine.clean_attached(db):
                newest = newest_periods(db.local, baseline, request.config)
            build_in_two_loads(self._engine, newest)
            freeze(self._dbt, self._sandbox, baseline)
            self.adopt(baseline, b"")
        enrol_checkers(self._checkers(), self._engine, request.config.checkers)
        return baseline, self._dbt.saved_manifest

    def adopt(self, baseline: Baseline, manifest: bytes) -> None:
        self._baseline, self.hides_values = baseline, baseline.hides_values
        self._dbt.clock = baseline.clock
        if not self._dbt.is_loaded:
            self._dbt.load(manifest)
        if baseline.has_plugins or any(node.python for node in baseline.project.nodes.values()):
            self._guard.watch_python()
        self._adopted = DuckDBEngine(self._dbt, self._sandbox, baseline)

    @property
    def _engine(self) -> DuckDBEngine:
        return self._adopted

    def _clean_data(self) -> Connection:
        self._replay = None  # dbt renders against the newest overlay.
        db = self._dbt.connect_overlay()
        attach_clean(db, self._baseline.sandbox, self._baseline.catalogs)
        return db

    def _built(self, experiment: Experiment) -> Trial:
        self._has_stale_files = True
        trial = super()._built(experiment)
        if trial.altered:
            run_checkers(self._checkers(), self._engine, self._baseline.roots_of(experiment.change), trial)
        return trial

    def _replayed(self, experiment: Experiment) -> Trial:
        if wanted := checkers_reached(self._baseline, self._baseline.roots_of(experiment.change)):
            raise NeedsDbt(f"the checker {wanted[0].name} needs the whole database")
        if self._replay is None:
            self._obstacle = self._obstacle or whole_project_obstacle(self._baseline)
        return super()._replayed(experiment)

    def _replay_engine(self) -> ReplayEngine:
        if self._has_stale_files:
            self._engine.mirror_files()
            self._has_stale_files = False
        if self._replay is None:
            overlay = DuckDBOverlay(self._dbt.connect_overlay(), self._baseline)
            self._replay = ReplayEngine(self._dbt, overlay, self._baseline)
        return self._replay

    def _checkers(self) -> Launcher:
        return Launcher(self._setup.options.project_dir, self._sandbox, self._target.catalog)
