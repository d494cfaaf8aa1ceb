"""A worker on a server, whose sandbox is a set of scratch schemas."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from dyetest.common.errors import ConfigError, ServerError, gist
from dyetest.common.sql import Connection, QueryError, count, literal
from dyetest.databases.lease import Lease
from dyetest.databases.registry import connect
from dyetest.databases.scratch_names import IN_USE, moved
from dyetest.databases.server import Server
from dyetest.dbt.target import Target
from dyetest.harness.model.baseline import Baseline, Draft, Mirror
from dyetest.harness.model.change import Experiment, Patch
from dyetest.harness.model.coverage import LeftOut
from dyetest.harness.model.plans import Request
from dyetest.harness.model.records import EngineChoice
from dyetest.harness.model.setup import Setup
from dyetest.harness.workspaces.clean_build import leave_out_failures
from dyetest.harness.workspaces.duckdb.catalog import KEPT, attach_clean, clean_attached
from dyetest.harness.workspaces.local.mirror import build_mirror
from dyetest.harness.workspaces.next_batch import TwoLoads, build_in_two_loads, judge_second_load
from dyetest.harness.workspaces.server.adapters import check_adapter
from dyetest.harness.workspaces.server.clean_build import build_on_server, copy_inputs
from dyetest.harness.workspaces.server.cost import count_queries
from dyetest.harness.workspaces.server.dbt_guard import ServerGuard, count_queries_of
from dyetest.harness.workspaces.server.overlay import in_clean
from dyetest.harness.workspaces.server.sample_build import keep_sample, store_in_clean
from dyetest.harness.workspaces.server.whole_data import WholeWorkspace
from dyetest.harness.workspaces.server.workspace import CleanWorkspace, Schemas, ServerWorkspace
from dyetest.harness.workspaces.site import Sampler, Site
from dyetest.harness.workspaces.workspace import Workspace

B = TypeVar("B", bound=Baseline)


class ServerSite(Site):
    def __init__(self, setup: Setup, target: Target) -> None:
        check_adapter(target, setup.options.trusts_adapter)
        self._is_session = target.adapter == "spark" and target.rendered.get("method") == "session"
        project_dir = setup.options.project_dir
        # A session keeps its tables where it is started. A project that has none yet gets none.
        os.chdir(setup.scratch if self._is_session and not (project_dir / "metastore_db").exists() else project_dir)
        if self._is_session:
            _keep_spark_files_in(setup.folder)
        marks = {"application_name": setup.worker_id.application} if target.adapter == "postgres" else {}
        self._guard = ServerGuard(target.adapter)
        self._guard.prefix = setup.worker_id.clean_prefix
        super().__init__(setup, target, self._guard, target.profiles_with(target.raw | marks))
        self._connected: Schemas | None = None
        count_queries_of(target.adapter, setup.budget)

    @property
    def sampled_above(self) -> int:
        return self._server.sampled_above

    def new_duckdb(self) -> Connection:
        db = super().new_duckdb()
        self._set_time_zone(db)
        return db

    def _describe_database(self) -> str:
        version = ""
        with suppress(QueryError):
            version = self._server.version()
        return f"{version} {self._time_zone}"

    def _set_time_zone(self, db: Connection) -> bool:
        """To the server's, if DuckDB knows it. In a name such as UTC+3, the two read the sign differently."""
        is_named = self._time_zone in ("UTC", "GMT") or "/" in self._time_zone
        known = is_named and count(db, "pg_timezone_names()", f"name = {literal(self._time_zone)}")
        db.execute(f"set timezone = {literal(self._time_zone if known else 'UTC')}")
        return bool(known)

    def build_clean(self, draft: Draft, request: Request, loads: TwoLoads | None) -> None:
        self._note_owners(draft)
        reason = "checkers read a DuckDB file, and the target has none"
        for checker in request.config.checkers:
            draft.scope.left_out.append(LeftOut(name=checker.name, what="checker", reason=reason))
        server = self._server
        (self.setup.scratch / IN_USE).touch()
        try:
            server.check_harmless()
            server.claim()
            server.remove_abandoned()
            self.disturbances.clear()  # What another run left can wait.
            for schema in sorted({f"{draft.schema_prefix}0", *draft.schemas_written()}):
                server.create_schema(schema)
        except QueryError as error:
            raise ServerError(
                f"dyetest builds in scratch schemas of its own, and can't create one. {gist(error)}. "
                "Use a role that may create schemas in the target's database."
            ) from None
        build_on_server(self.dbt, server, draft, bool(loads))
        self.manifest = self.dbt.saved_manifest

    def take_whole(self, draft: Draft, loads: TwoLoads | None) -> Draft:
        server = self._server
        copy_inputs(server, draft, _relations_of_inputs(draft))
        if loads and (models := draft.incremental_models()):
            own = {node.id: str(node.stands_for) for node in models if node.stands_for}
            with clean_attached(server.local, draft.sandbox, []):
                workspace = CleanWorkspace(self.dbt, server, draft)
                judge_second_load(draft, build_in_two_loads(workspace, server, draft, loads, own))
            for node in draft.project.in_order(draft.contents.keys() & draft.scope.nodes):
                draft.contents[node.id] = server.measure(str(node.relation))
        return self._leave_clean_schemas(draft)

    def take_sample(self, whole: Draft, sampler: Sampler, loads: TwoLoads | None) -> Draft:
        """It is drawn on the server, built in this worker's schemas, and kept in tables beside the whole build."""
        server, sources = self._server, _relations_of_inputs(whole)
        leave_out_failures(whole, whole.runs, "on clean data")  # The whole data gets no second load here.
        drawn = sampler.draw(server, whole, sources, partial(store_in_clean, server))
        below = whole.project.below(whole.ids_of(drawn))
        made_of_it = [name for name, found in whole.scope.inputs.items() if name not in drawn and found.ids & below]
        copy_inputs(server, whole, {name: sources[name] for name in sources.keys() - made_of_it} | drawn)
        draft = sampler.start_from(self._leave_clean_schemas(whole), is_whole_at_hand=False)
        workspace, inputs = ServerWorkspace(self.dbt, self._schemas, draft), draft.scope.inputs
        selects = {name: f"select * from {draft.tables[name].source}" for name in drawn if name in inputs}
        built = draft.ids_of(selects)
        with workspace.opened() as db:
            draft.runs.update(workspace.build(db, Patch(selects)))
        sampler.note_failures(draft)
        keep_sample(server, draft, built)
        if made_of_it := [name for name in made_of_it if name in inputs]:
            server.local.execute(f"detach {KEPT}")
            copy_inputs(server, draft, {name: draft.copies[min(inputs[name].ids)] for name in made_of_it})
            attach_clean(server.local, draft.sandbox, [])
        if loads and draft.incremental_models():
            build_in_two_loads(workspace, server, draft, loads, {})
            sampler.note_failures(draft)
            # Inputs that were not sampled came in two loads too, so what was built from them needs a stand-in as well.
            keep_sample(server, draft, draft.ids_of(inputs))
        return draft

    def open(self, baseline: Baseline, manifest: bytes) -> Workspace:
        own = self._in_own_schemas(baseline, manifest)  # Connecting needs a loaded dbt.
        return ServerWorkspace(self.dbt, self._schemas, own)

    def open_whole(self, sampled: Baseline) -> Workspace:
        return WholeWorkspace(self.dbt, self._schemas, sampled)

    def clean_data(self, baseline: Baseline) -> Connection:
        return self._server.local

    def beside(self, own: Baseline, other: Baseline) -> tuple[Server, Mapping[str, str]]:
        if self._is_session:
            raise ConfigError(
                "A review compares two builds, and a Spark session can't read another's. Use `method: thrift`."
            )
        return self._server, other.copies

    def mirror(self, baseline: Baseline) -> Mirror:
        return build_mirror(self._server, baseline, self._set_time_zone(self._server.local))

    def lease(self) -> Lease:
        return replace(self._server.lease(), is_exclusive=self._is_session)

    def count_queries(self, baseline: Baseline, experiments: list[Experiment]) -> dict[EngineChoice, int]:
        return count_queries(self._server, baseline, experiments)

    def leave(self, manifest: bytes) -> None:
        self.setup.budget.is_leaving, self.setup.budget.refusal = True, None
        if not self.dbt.is_loaded:
            self.dbt.load(manifest)
        if self._connected:
            # The server may have ended this connection, which may be why the run ends.
            self._connected.server.close()
            self._connected = None
        try:
            self._server.leave()
        except QueryError as error:
            raise ServerError(gist(error)) from None

    @property
    def _server(self) -> Server:
        return self._schemas.server

    @property
    def _schemas(self) -> Schemas:
        if self._connected is None:
            server = connect(self.target.adapter, self.new_duckdb(), self.dbt.adapter, self.setup.budget.spend)
            server.disturbances = self.disturbances
            server.join(self.setup.worker_id)
            server.is_trusted = self.setup.options.trusts_adapter
            self._guard.session_settings, self._guard.private = server.session_settings, server.private
            self._connected = Schemas(server)
            with suppress(QueryError):
                self._time_zone = server.time_zone()
            self._set_time_zone(server.local)
        return self._connected

    def _leave_clean_schemas(self, clean: Draft) -> Draft:
        draft = self._in_own_schemas(clean, self.manifest)
        for node in draft.project.in_order(draft.contents.keys()):
            if definition := draft.definition(node):
                draft.copies[node.id] = in_clean(self._server, definition.relation)
        return draft

    def _in_own_schemas(self, baseline: B, manifest: bytes) -> B:
        worker_id = self.setup.worker_id
        if self._guard.prefix != worker_id.prefix:
            self._guard.prefix = worker_id.prefix
            self.dbt.load(moved(manifest, worker_id.clean_prefix, worker_id.prefix))
            attach_clean(self._server.local, baseline.sandbox, [])
        own = moved(baseline, baseline.schema_prefix, worker_id.prefix)
        self.dbt.clock = own.clock
        self._note_owners(own)
        return own

    def _note_owners(self, baseline: Baseline) -> None:
        self._guard.owners = {}
        for node in baseline.project.nodes.values():
            if node.relation:
                self._guard.owners.setdefault(node.relation.key[1:], set()).add(node.id)


def _keep_spark_files_in(folder: Path) -> None:
    """Java ignores TMPDIR, and one that is killed leaves its files behind."""
    options = f'"-Djava.io.tmpdir={folder}" "-Dderby.stream.error.file={folder / "derby.log"}" -XX:-UsePerfData'
    os.environ["JAVA_TOOL_OPTIONS"] = f"{os.environ.get('JAVA_TOOL_OPTIONS', '')} {options}".strip()


def _relations_of_inputs(baseline: Baseline) -> dict[str, str]:
    return {name: str(found.relation) for name, found in baseline.scope.inputs.items()}
