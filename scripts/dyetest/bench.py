"""What one worker process can be asked to do. It owns one dbt and one site."""

import os
from pathlib import Path

import duckdb

from dyetest.checkers.launch import Launcher
from dyetest.checkers.suites import checkers_reached, enrol_checkers, run_checkers
from dyetest.dbt_api.profile import read_target
from dyetest.dbt_api.session import Dbt
from dyetest.dbt_api.taps import skip_schema_defaults
from dyetest.engines.baseline import Baseline
from dyetest.engines.catalog import attach_clean
from dyetest.engines.clean_build import build_clean
from dyetest.engines.next_batch import build_in_two_loads
from dyetest.engines.real_dbt import DbtEngine
from dyetest.engines.records import Experiment, Trial
from dyetest.engines.rendering import NeedsDbt
from dyetest.engines.replay import ReplayEngine, whole_project_obstacle
from dyetest.engines.stability import check_stability
from dyetest.errors import ConfigError, gist
from dyetest.fixes.for_tables import propose
from dyetest.fixes.proposals import Proposal
from dyetest.options import DbtOptions
from dyetest.planning import make_plan, newest_periods
from dyetest.plans import Plan, Request
from dyetest.sandbox.guard import Guard
from dyetest.sandbox.site import Site, copy_database, copy_project_files
from dyetest.sandbox.target import Limits
from dyetest.scope import find_scope, select
from dyetest.sql import Connection
from dyetest.sweep.roles import infer_roles
from dyetest.yaml_files import dump_yaml


class Bench:
    def __init__(self, options: DbtOptions, scratch: Path, folder: Path, memory_bytes: int) -> None:
        self._options, self._scratch = options, scratch
        skip_schema_defaults()
        self._target = read_target(options)
        self._site = Site(folder / "site")
        self._site.create()
        os.chdir(self._site.cwd)
        profiles = self._target.profiles_at(self._site, Limits(memory_bytes, folder / "spill"))
        (folder / "profiles.yml").write_text(dump_yaml(profiles), encoding="utf-8")
        self._guard = Guard(scratch, options.project_dir)
        self._dbt = Dbt(options, self._target, folder, self._guard)
        self._is_loaded = False
        self._replay: ReplayEngine | None = None
        self._obstacle: str | None = None
        self._has_stale_files = True
        self.hides_values = False
        self.secrets = self._target.secrets()

    def build(self, request: Request) -> tuple[Baseline, bytes]:
        """Builds the clean project. Returns the manifest too, for the other workers."""
        self.hides_values = not request.samples
        for catalog, original in self._target.catalogs.items():
            if original:
                copy_database(original, self._site.database(catalog))
        self._dbt.load()
        self._is_loaded = True
        selector = self._dbt.selections(request.state)
        selected = select(selector, request.config, request.select, bool(request.state), bool(request.old_faults))
        project = self._dbt.project()
        scope = find_scope(project, request.config, selected, [fault.input for fault in request.old_faults])
        if request.tests_only:
            wanted = set().union(*scope.suites.values(), *(found.ids for found in scope.inputs.values()))
            scope.nodes &= wanted | project.above(wanted)
        baseline = Baseline(project, scope, list(self._target.catalogs), Site(self._scratch / "clean"), {}, 0)
        baseline.hides_values = self.hides_values
        baseline.has_plugins = any(self._target.rendered.get(key) for key in ("plugins", "filesystems"))
        if any(node.python for node in project.nodes.values()):
            copy_project_files(self._options.project_dir, self._site.cwd)
        self.adopt(baseline, b"")
        build_clean(self._dbt, self._site, baseline)
        if request.next_batch and scope.inputs:
            with self._engine.opened() as db, self._engine.clean_attached(db):
                newest = newest_periods(db, baseline, request.config)
            build_in_two_loads(self._dbt, self._site, baseline, newest)
            self.adopt(baseline, b"")
        enrol_checkers(self._checkers(), self._engine, request.config.checkers)
        return baseline, self._dbt.saved_manifest

    def adopt(self, baseline: Baseline, manifest: bytes) -> None:
        self.hides_values = baseline.hides_values
        if not self._is_loaded:
            self._dbt.load(manifest)
            self._is_loaded = True
        if baseline.has_plugins or any(node.python for node in baseline.project.nodes.values()):
            self._guard.watch_python()
        self._engine = DbtEngine(self._dbt, self._site, baseline)

    def check_stability(self) -> Baseline:
        check_stability(self._engine)
        return self._engine.baseline

    def plan(self, request: Request) -> Plan:
        return make_plan(self._clean_data(), self._engine.baseline, request)

    def propose(self, request: Request, gaps: dict[str, set[str | None]]) -> list[Proposal]:
        db, baseline = self._clean_data(), self._engine.baseline
        proposals = propose(db, baseline, infer_roles(db, baseline, request.config), gaps)
        return [proposal for proposal in proposals if request.samples or not proposal.shows_values]

    def _clean_data(self) -> Connection:
        self._replay = None  # dbt renders against the newest overlay.
        db, baseline = self._dbt.connect_overlay(), self._engine.baseline
        attach_clean(db, baseline.site, baseline.catalogs)
        return db

    def run(self, experiment: Experiment) -> Trial:
        try:
            return self._run(experiment)
        except (ConfigError, duckdb.DataError) as error:
            return Trial("dbt", note=f"it could not be made. {gist(error)}")

    def _run(self, experiment: Experiment) -> Trial:
        slow_because = None
        if experiment.engine == "auto":
            try:
                return self._replayed(experiment)
            except NeedsDbt as obstacle:
                slow_because = str(obstacle)
        self._has_stale_files = True
        trial = self._engine.run(experiment)
        if trial.rows:
            run_checkers(self._checkers(), self._engine, self._engine.baseline.roots_of(experiment.change), trial)
        trial.slow_because = slow_because
        return trial

    def _checkers(self) -> Launcher:
        return Launcher(self._options.project_dir, self._site, self._target.catalog)

    def _replayed(self, experiment: Experiment) -> Trial:
        if wanted := checkers_reached(self._engine.baseline, self._engine.baseline.roots_of(experiment.change)):
            raise NeedsDbt(f"the checker {wanted[0].name} needs the whole database")
        if self._replay is None:
            self._obstacle = self._obstacle or whole_project_obstacle(self._engine.baseline)
        if self._obstacle:
            raise NeedsDbt(self._obstacle)
        try:
            if self._has_stale_files:
                self._engine.mirror_files()
                self._has_stale_files = False
            if self._replay is None:
                self._replay = ReplayEngine(self._dbt, self._engine.baseline)
            return self._replay.run(experiment)
        except duckdb.Error as error:
            reason = f"replay failed: {gist(error)}"
            self._obstacle = None if self._replay else reason
            self._replay = None
            raise NeedsDbt(reason) from None
