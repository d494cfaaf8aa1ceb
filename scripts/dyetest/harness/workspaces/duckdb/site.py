"""A worker on DuckDB, whose sandbox is a copy of the user's database files."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import duckdb

from dyetest.common.sql import Connection, literal
from dyetest.databases.duckdb import DuckDB
from dyetest.dbt.target import Target
from dyetest.harness.checks.outside.launch import Launcher
from dyetest.harness.checks.outside.suites import enrol_checkers
from dyetest.harness.model.baseline import Baseline, Draft, SandboxDir
from dyetest.harness.model.change import Patch
from dyetest.harness.model.plans import Request
from dyetest.harness.model.records import NodeRun
from dyetest.harness.model.setup import Setup
from dyetest.harness.workspaces.duckdb.catalog import attach_clean
from dyetest.harness.workspaces.duckdb.clean_build import build_clean, freeze
from dyetest.harness.workspaces.duckdb.copies import copy_database, copy_project_files
from dyetest.harness.workspaces.duckdb.file_guard import FileGuard
from dyetest.harness.workspaces.duckdb.workspace import DuckDBWorkspace, Sandbox
from dyetest.harness.workspaces.next_batch import TwoLoads, build_in_two_loads, judge_second_load
from dyetest.harness.workspaces.site import Sampler, Site

_OWN = "dyetest_own_tables"


class DuckDBSite(Site):
    sampled_above = DuckDB.sampled_above

    def __init__(self, setup: Setup, target: Target) -> None:
        folder = self._folder = SandboxDir(setup.folder / "sandbox")
        folder.create()
        os.chdir(folder.cwd)
        self._guard = FileGuard(setup.scratch, setup.options.project_dir)
        super().__init__(setup, target, self._guard, target.profiles_at(folder.databases, setup.limits))
        settings = (target.rendered.get("settings") or {}) | (target.rendered.get("config_options") or {})
        self._time_zone = next((str(zone) for name, zone in settings.items() if name.lower() == "timezone"), "")
        has_plugins = any(target.rendered.get(key) for key in ("plugins", "filesystems"))
        self._sandbox = Sandbox(folder, Launcher(setup.options.project_dir, folder, target.catalog), has_plugins)

    def survey(self, request: Request) -> Draft:
        for catalog, original in self.target.catalogs.items():
            if original:
                copy_database(original, self._folder.database(catalog))
        return super().survey(request)

    def build_clean(self, draft: Draft, request: Request, loads: TwoLoads | None) -> None:
        if _has_python(draft):
            copy_project_files(self.setup.options.project_dir, self._folder.cwd)
        workspace = self.open(draft, b"")
        own = self._set_aside(draft) if loads else {}
        build_clean(self.dbt, self._folder, draft, bool(loads))
        if loads and draft.incremental_models():
            judge_second_load(draft, self._load_twice(draft, loads, own))
            freeze(self.dbt, self._folder, draft)
        enrol_checkers(workspace.launch, draft, request.config.checkers)
        self.manifest = self.dbt.saved_manifest

    def take_whole(self, draft: Draft, loads: TwoLoads | None) -> Draft:
        return draft

    def take_sample(self, whole: Draft, sampler: Sampler, loads: TwoLoads | None) -> Draft:
        """A second clean build, in a copy of the first."""
        workspace = self.open(whole, b"")
        with workspace.opened() as db:

            def store(name: str, select: str) -> str:
                db.fetch(f"create or replace temp table dyetest_{name} as {select}")
                return f"temp.dyetest_{name}"

            with workspace.clean_attached(db):
                drawn = sampler.draw(db, whole, {name: table.source for name, table in whole.tables.items()}, store)
            draft = workspace.baseline = sampler.start_from(whole, is_whole_at_hand=True)
            draft.runs.update(workspace.build(db, Patch({name: f"select * from {drawn[name]}" for name in drawn})))
        sampler.note_failures(draft)
        draft = replace(draft, sandbox=SandboxDir(whole.sandbox.root.with_name("clean-sample")))
        freeze(self.dbt, self._folder, draft)
        if loads and draft.incremental_models():
            self._load_twice(draft, loads, {})
            freeze(self.dbt, self._folder, draft)
            sampler.note_failures(draft)
        return draft

    def open(self, baseline: Baseline, manifest: bytes) -> DuckDBWorkspace:
        self.dbt.clock = baseline.clock
        if not self.dbt.is_loaded:
            self.dbt.load(manifest)
        if self._sandbox.has_plugins or _has_python(baseline):
            self._guard.watch_python()
        return DuckDBWorkspace(self.dbt, self._sandbox, baseline)

    def open_whole(self, sampled: Baseline) -> DuckDBWorkspace:
        return self.open(sampled.whole, b"")

    def clean_data(self, baseline: Baseline) -> Connection:
        db = self.dbt.connect_overlay("planning")
        self._planning = self.dbt.overlay  # dbt-duckdb closes the connection once nothing refers to this.
        attach_clean(db, baseline.sandbox, baseline.catalogs)
        return db

    def beside(self, own: Baseline, other: Baseline) -> tuple[DuckDB, Mapping[str, str]]:
        db = self.clean_data(own)
        attach_clean(db, other.sandbox, other.catalogs, "other_")
        return DuckDB(db), {node: copy.replace("dyetest_", "other_dyetest_", 1) for node, copy in other.copies.items()}

    def _set_aside(self, draft: Draft) -> dict[str, str]:
        """The user's own rows of each incremental model, which the clean build is about to drop."""
        db, own = self.dbt.connect(), {}
        for number, node in enumerate(draft.incremental_models()):
            db.execute(f"attach if not exists {literal(self.setup.folder / 'own.duckdb')} as {_OWN}")
            with suppress(duckdb.Error):
                db.execute(f"create table {_OWN}.model_{number} as select * from {node.relation}")
                own[node.id] = f"{_OWN}.model_{number}"
        db.execute(f"detach database if exists {_OWN}")
        return own

    def _load_twice(self, draft: Draft, loads: TwoLoads, own: dict[str, str]) -> dict[str, NodeRun]:
        workspace = self.open(draft, b"")
        with workspace.opened() as db:
            if own:
                db.local.execute(f"attach {literal(self.setup.folder / 'own.duckdb')} as {_OWN} (read_only)")
            return build_in_two_loads(workspace, db, draft, loads, own)


def _has_python(baseline: Baseline) -> bool:
    return any(node.python for node in baseline.project.nodes.values())
