"""The session on a server."""

import os
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

import duckdb

from dyetest.common.errors import ServerError, gist
from dyetest.common.sql import Connection, QueryError
from dyetest.databases.lease import Lease
from dyetest.databases.registry import connect
from dyetest.databases.scratch_names import IN_USE, moved
from dyetest.databases.server import Server
from dyetest.dbt.target import Target
from dyetest.harness.backends.duckdb.catalog import KEPT, attach_clean, clean_attached
from dyetest.harness.backends.local.engine import LocalEngine
from dyetest.harness.backends.local.mirror import build_mirror
from dyetest.harness.backends.server.clean_build import build_on_server, copy_inputs
from dyetest.harness.backends.server.cost import count_queries
from dyetest.harness.backends.server.engine import ServerEngine
from dyetest.harness.backends.server.on_whole_data import NotOnServer, WholeOverlay
from dyetest.harness.backends.server.overlay import InPlace, ServerOverlay, in_clean
from dyetest.harness.backends.server.sample_build import draw_on_server, keep_sample
from dyetest.harness.driver.on_server import count_queries_of
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.engines.next_batch import build_in_two_loads
from dyetest.harness.engines.real_dbt import DbtEngine
from dyetest.harness.engines.rendering import NeedsDbt
from dyetest.harness.engines.replay import ReplayEngine
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.plans import Request
from dyetest.harness.model.records import EngineChoice, Experiment, Trial
from dyetest.harness.model.results import LeftOut
from dyetest.harness.planner.planning import newest_periods
from dyetest.harness.runner.pool import Setup
from dyetest.harness.runner.session import Session
from dyetest.harness.sampling.draw import large_inputs
from dyetest.harness.sampling.limits import find_limits, note_failures, start_from
from dyetest.harness.sandbox.schema_guard import SchemaGuard


class ServerSession(Session):
    def __init__(self, setup: Setup, target: Target) -> None:
        super().__init__(setup, target)
        self._is_session = target.adapter == "spark" and target.rendered.get("method") == "session"
        project_dir = setup.options.project_dir
        # A session keeps its tables where it is started. A project that has none yet gets none.
        os.chdir(setup.scratch if self._is_session and not (project_dir / "metastore_db").exists() else project_dir)
        if self._is_session:
            _keep_spark_files_in(setup.folder)
        marks = {"application_name": setup.worker_id.application} if target.adapter == "postgres" else {}
        self._write_profiles(target.profiles_with(target.raw | marks))
        self._guard = SchemaGuard(target.adapter)
        self._guard.prefix = setup.worker_id.clean_prefix
        self._dbt = Dbt(setup.options, target, setup.folder, self._guard)
        self._connected: Server | None = None
        self._overlay: ServerOverlay | None = None
        self._local: LocalEngine | None = None
        count_queries_of(target.adapter, self.budget)

    def build(self, request: Request) -> tuple[Baseline, bytes]:
        worker_id, baseline = self._setup.worker_id, self._survey(request)
        baseline.schema_prefix = worker_id.clean_prefix
        self._note_owners(baseline)
        baseline.scope.left_out += [
            LeftOut(name=checker.name, what="checker", reason="checkers read a DuckDB file, and the target has none")
            for checker in request.config.checkers
        ]
        server = self._server
        (self._setup.scratch / IN_USE).touch()
        try:
            server.check_harmless()
            server.claim()
            server.remove_abandoned()
            server.create_schema(f"{worker_id.clean_prefix}0")
        except QueryError as error:
            raise ServerError(
                f"dyetest builds in scratch schemas of its own, and can't create one. {gist(error)}. "
                "Use a role that may create schemas in the target's database."
            ) from None
        build_on_server(self._dbt, server, baseline)
        if large_inputs(baseline, request, server.sampled_above)[0]:
            return self._build_sample(baseline, request)
        copy_inputs(server, baseline, {name: str(found.relation) for name, found in baseline.scope.inputs.items()})
        if request.next_batch and baseline.scope.inputs:
            with clean_attached(server.local, baseline.sandbox, []):
                newest = newest_periods(server.local, baseline, request.config)
                build_in_two_loads(ServerEngine(self._dbt, InPlace(server, baseline), baseline), newest)
            for node in baseline.project.in_order(baseline.contents.keys() & baseline.scope.nodes):
                baseline.contents[node.id] = server.measure(str(node.relation))
        manifest = self._leave_clean_schemas(baseline)
        return self._baseline, manifest

    def _leave_clean_schemas(self, baseline: Baseline) -> bytes:
        manifest = self._dbt.saved_manifest
        self.adopt(baseline, manifest)
        for node in self._baseline.project.in_order(set(baseline.contents)):
            if definition := self._baseline.definition(node):
                self._baseline.copies[node.id] = in_clean(self._server, definition.relation)
        return manifest

    def _build_sample(self, whole: Baseline, request: Request) -> tuple[Baseline, bytes]:
        server, inputs = self._server, whole.scope.inputs
        sample, drawn = draw_on_server(server, whole, request)
        below = whole.project.below(node_id for name in drawn for node_id in inputs[name].ids)
        made_of_it = [name for name, found in inputs.items() if name not in drawn and found.ids & below]
        copy_inputs(server, whole, {name: str(inputs[name].relation) for name in inputs.keys() - made_of_it} | drawn)
        manifest = self._leave_clean_schemas(whole)
        baseline = self._baseline = start_from(self._baseline, sample)
        selects = {name: f"select * from {baseline.tables[name].source}" for name in sample.inputs}
        with self._engine.opened() as db:
            baseline.runs |= self._engine.build(db, selects)
        note_failures(baseline)
        keep_sample(server, baseline, sample.cut)
        if made_of_it := [name for name in made_of_it if name in baseline.scope.inputs]:
            server.local.execute(f"detach {KEPT}")
            copy_inputs(server, baseline, {n: baseline.copies[min(baseline.scope.inputs[n].ids)] for n in made_of_it})
            attach_clean(server.local, baseline.sandbox, [])
        if request.next_batch and baseline.scope.inputs:
            build_in_two_loads(self._engine, newest_periods(server.local, baseline, request.config))
            note_failures(baseline)
            self._keep_second_load(baseline)
        find_limits(baseline)
        return baseline, manifest

    def _keep_second_load(self, baseline: Baseline) -> None:
        """Inputs that were not sampled came in two loads too, so what was built from them needs a stand-in as well."""
        roots = {node_id for found in baseline.scope.inputs.values() for node_id in found.ids}
        keep_sample(self._server, baseline, roots | baseline.project.below(roots))

    def adopt(self, baseline: Baseline, manifest: bytes) -> None:
        worker_id = self._setup.worker_id
        if self._guard.prefix != worker_id.prefix:
            self._guard.prefix = worker_id.prefix
            self._dbt.load(moved(manifest, worker_id.clean_prefix, worker_id.prefix))
            attach_clean(self._server.local, baseline.sandbox, [])
        self._baseline = moved(baseline, baseline.schema_prefix, worker_id.prefix)
        self.hides_values, self._whole, self._local = baseline.hides_values, None, None
        self._dbt.clock = self._baseline.clock
        self._note_owners(self._baseline)

    def check_stability(self, request: Request) -> Baseline:
        baseline = super().check_stability(request)
        if request.engine == "local":
            baseline.mirror = build_mirror(self._server, baseline)
        return baseline

    def lease(self) -> Lease:
        return replace(self._server.lease(), is_exclusive=self._is_session)

    def leave(self, manifest: bytes) -> None:
        self.budget.is_leaving, self.budget.refusal = True, None
        if not self._dbt.is_loaded:
            self._dbt.load(manifest)
        if self._connected:
            # The server may have ended this connection, which may be why the run ends.
            self._connected.close()
            self._connected = None
        try:
            self._server.leave()
        except QueryError as error:
            raise ServerError(gist(error)) from None

    def count_queries(self, experiments: list[Experiment]) -> dict[EngineChoice, int]:
        return count_queries(self._server, self._baseline, experiments)

    def _run(self, experiment: Experiment) -> Trial:
        if experiment.engine != "local" or self._baseline.mirror is None:
            return super()._run(experiment)
        try:
            self._local = self._local or LocalEngine(self._dbt, self._new_duckdb(), self._baseline.mirror)
            return self._local.run(experiment)
        except NeedsDbt as obstacle:
            slow_because = str(obstacle)
        except duckdb.Error as error:
            self._local, slow_because = None, f"the local engine failed: {gist(error)}"
        return replace(super()._run(experiment), slow_because=slow_because)

    def _new_duckdb(self) -> Connection:
        return duckdb.connect(config=self._setup.limits.as_options())

    @property
    def _server(self) -> Server:
        if self._connected is None:
            self._connected = connect(self._target.adapter, self._new_duckdb(), self._dbt.adapter, self.budget.spend)
            self._connected.join(self._setup.worker_id)
            self._guard.session_settings = self._connected.session_settings
        return self._connected

    @property
    def _engine(self) -> DbtEngine:
        return ServerEngine(self._dbt, self._sandbox(), self._baseline)

    def _twin(self) -> Self:
        twin, whole = copy(self), self._baseline.whole
        assert whole
        whole.tables = self._baseline.tables
        twin._baseline, twin._overlay = whole, WholeOverlay(self._server, self._baseline)
        return twin

    def _step_aside(self) -> None:
        self._sandbox().clear()

    def _check_whole_can_run(self, experiment: Experiment) -> None:
        if any(
            node.id in self._baseline.earlier
            for node in self._baseline.reach(self._baseline.roots_of(experiment.change))
        ):
            raise NotOnServer("on a server, --next-batch loads only the sample twice")

    def _clean_data(self) -> Connection:
        return self._server.local

    def _replay_engine(self) -> ReplayEngine:
        if not self._server.can_replay:
            raise NeedsDbt(f"there is no replay on {self._target.adapter}")
        overlay = self._sandbox()
        self._replay = self._replay or ReplayEngine(self._dbt, overlay, self._baseline)
        return self._replay

    def _sandbox(self) -> ServerOverlay:
        self._server.claim()
        self._server.preamble = self._baseline.clock.preamble
        if self._overlay is None:
            self._overlay = ServerOverlay(self._server, self._baseline)
            if functions := self._baseline.project.of_kind("function") & self._baseline.scope.nodes:
                self._overlay.restore_all_but([])
                self._dbt.build(functions)
        return self._overlay

    def _note_owners(self, baseline: Baseline) -> None:
        self._guard.owners = {}
        for node in baseline.project.nodes.values():
            if node.relation:
                self._guard.owners.setdefault(node.relation.key[1:], set()).add(node.id)


def _keep_spark_files_in(folder: Path) -> None:
    """Java ignores TMPDIR, and one that is killed leaves its files behind."""
    options = f'"-Djava.io.tmpdir={folder}" "-Dderby.stream.error.file={folder / "derby.log"}" -XX:-UsePerfData'
    os.environ["JAVA_TOOL_OPTIONS"] = f"{os.environ.get('JAVA_TOOL_OPTIONS', '')} {options}".strip()
