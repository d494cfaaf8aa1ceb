"""The session on DuckDB, whose sandbox is a copy of the user's database files."""

import os
from copy import copy
from typing import Self

from dyetest.common.sql import Connection
from dyetest.databases.duckdb import DuckDB
from dyetest.dbt.target import Target
from dyetest.harness.backends.duckdb.catalog import attach_clean
from dyetest.harness.backends.duckdb.clean_build import build_clean, freeze
from dyetest.harness.backends.duckdb.engine import DuckDBEngine
from dyetest.harness.backends.duckdb.overlay import DuckDBOverlay
from dyetest.harness.backends.duckdb.sample_build import build_sample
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
from dyetest.harness.sampling.draw import large_inputs
from dyetest.harness.sampling.limits import find_limits, note_failures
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
        self._last_built: list[Session] = [self]
        """Which twin's build the sandbox holds."""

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
        self._load_twice_if_asked(request)
        enrol_checkers(self._checkers(), self._engine, request.config.checkers)
        if large_inputs(baseline, request, DuckDB.sampled_above)[0]:
            self.adopt(build_sample(self._dbt, self._sandbox, baseline, request), b"")
            self._load_twice_if_asked(request)
            note_failures(self._baseline)
            find_limits(self._baseline)
        return self._baseline, self._dbt.saved_manifest

    def _load_twice_if_asked(self, request: Request) -> None:
        baseline = self._baseline
        if request.next_batch and baseline.scope.inputs:
            with self._engine.opened() as db, self._engine.clean_attached(db):
                newest = newest_periods(db.local, baseline, request.config)
            build_in_two_loads(self._engine, newest)
            freeze(self._dbt, self._sandbox, baseline)
            self.adopt(baseline, b"")

    def adopt(self, baseline: Baseline, manifest: bytes) -> None:
        self._baseline, self.hides_values, self._whole = baseline, baseline.hides_values, None
        self._dbt.clock = baseline.clock
        if not self._dbt.is_loaded:
            self._dbt.load(manifest)
        if baseline.has_plugins or any(node.python for node in baseline.project.nodes.values()):
            self._guard.watch_python()
        self._adopted = DuckDBEngine(self._dbt, self._sandbox, baseline)

    @property
    def _engine(self) -> DuckDBEngine:
        return self._adopted

    def _twin(self) -> Self:
        twin = copy(self)
        assert self._baseline.whole
        twin.adopt(self._baseline.whole, b"")
        return twin

    def _step_aside(self) -> None:
        self._has_stale_files = True

    def _clean_data(self) -> Connection:
        db = self._dbt.connect_overlay("planning")
        attach_clean(db, self._baseline.sandbox, self._baseline.catalogs)
        return db

    def _built(self, experiment: Experiment) -> Trial:
        if self._last_built != [self]:
            self._engine.distrust_sandbox()
        self._has_stale_files, self._last_built[:] = True, [self]
        trial = super()._built(experiment)
        if trial.altered:
            run_checkers(self._checkers(), self._engine, self._baseline.roots_of(experiment.change), trial)
        return trial

    def _replayed(self, experiment: Experiment, sampled: Trial | None = None) -> Trial:
        if wanted := checkers_reached(self._baseline, self._baseline.roots_of(experiment.change)):
            raise NeedsDbt(f"the checker {wanted[0].name} needs the whole database")
        return super()._replayed(experiment, sampled)

    def _replay_engine(self) -> ReplayEngine:
        if self._replay is None and (obstacle := whole_project_obstacle(self._baseline)):
            raise NeedsDbt(obstacle)
        if self._has_stale_files:
            self._engine.mirror_files()
            self._has_stale_files = False
        if self._replay is None:
            db = self._dbt.connect_overlay(self._baseline.sandbox.root.name)
            self._rendered_in = self._dbt.overlay
            self._replay = ReplayEngine(self._dbt, DuckDBOverlay(db, self._baseline), self._baseline)
        self._dbt.overlay = self._rendered_in
        return self._replay

    def _checkers(self) -> Launcher:
        return Launcher(self._setup.options.project_dir, self._sandbox, self._target.catalog)
