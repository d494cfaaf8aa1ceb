"""Every patch of dbt's internals, with the reason why dbt offers no other way. A test checks that each still fits."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch


@dataclass(frozen=True)
class Patch:
    target: str
    parameters: str | None
    """Those that it starts with, and that we rely on. None for what is no function."""
    reason: str

    def around(self, wrapper: Callable[..., Any], owner: Any = None) -> AbstractContextManager[Any]:
        """Calls go to `wrapper(original, ...)`. `owner` is a subclass to patch in place of the target's class."""
        path, _, name = self.target.replace(":", ".").rpartition(".")
        owner = owner or resolve_name(path)
        original = getattr(owner, name)
        return patch.object(owner, name, lambda *arguments, **named: wrapper(original, *arguments, **named))

    def set(self, value: Any) -> None:
        path, _, name = self.target.replace(":", ".").rpartition(".")
        setattr(resolve_name(path), name, value)


BUILD = Patch("dbt.task.build:BuildTask.run", "self", "Only a task has the config and manifest that a build would use.")
RUN_OPERATION = Patch(
    "dbt.task.run_operation:RunOperationTask._run_unsafe",
    "self",
    "`dbt run-operation` throws away what a macro returns, and only logs its error.",
)
SELECTED_NODES = Patch(
    "dbt.graph:NodeSelector.get_selected", "self, spec", "A fault builds an exact set of nodes, which no flag can name."
)
TEST_EDGES = Patch(
    "dbt.compilation:Linker.add_test_edges",
    "self, manifest",
    "A build goes on past a failed test. `dbt run` and then `dbt test` would run hooks twice, and test stale tables.",
)
SKIP_DOWNSTREAM = Patch(
    "dbt.task.run:RunTask._mark_dependent_errors",
    "self, node_id, result",
    "A model that reads a test's stored failures waits for that test, and is built even if it fails.",
)
RUN_NODE = Patch("dbt.task.base:BaseRunner.run_with_hooks", "self, manifest", "It tells which node sends a statement.")
COMPILE_NODE = Patch(
    "dbt.compilation:Compiler._compile_code",
    "self, node",
    "dbt's events don't tell a query made while compiling from one made while building.",
)
CALL_MACRO = Patch(
    "dbt.clients.jinja:MacroGenerator.__call__",
    "self",
    "It shows a node's hooks, and whether a project's own macro takes part in materializing it.",
)
PROJECT_HOOKS = Patch(
    "dbt.task.run:RunTask.safe_run_hooks",
    "self, adapter, hook_type, extra_context",
    "A start hook may load the input that a fault changed, and on a server the hooks are skipped.",
)
HOOK_CONNECTION = Patch(
    "dbt.adapters.base.connections:BaseConnectionManager.get_thread_connection",
    "self",
    "A hook that is skipped must not run queries while it is rendered.",
)
ADD_QUERY = Patch(
    "dbt.adapters.sql.connections:SQLConnectionManager.add_query",
    "self, sql",
    "dbt's events can't stop a statement that would write where it may not.",
)
EXECUTE = Patch(
    "dbt.adapters.sql.connections:SQLConnectionManager.execute",
    "self, sql",
    "Some adapters send SQL only through this.",
)
BIGQUERY_EXECUTE = Patch(
    "dbt.adapters.bigquery.connections:BigQueryConnectionManager.raw_execute",
    "self, sql",
    "dbt-bigquery has no `add_query`, and sends all SQL through this.",
)
BIGQUERY_REQUEST = Patch(
    "google.cloud.bigquery._http:Connection.api_request",
    "self, method, path",
    "dbt-bigquery drops, copies and alters tables through the API, and not with SQL.",
)
BIGQUERY_UPLOAD = Patch(
    "google.cloud.bigquery.client:Client.load_table_from_file",
    "self, file_obj, destination",
    "A seed is uploaded by a request of another kind.",
)
DUCKDB_EXECUTE = Patch(
    "dbt.adapters.duckdb.environments.local:DuckDBCursorWrapper.execute",
    "self, sql",
    "On DuckDB every statement passes here, those of Python models too.",
)
DUCKDB_FORWARD = Patch(
    "dbt.adapters.duckdb.environments.local:DuckDBCursorWrapper.__getattr__",
    "self, name",
    "A Python model's `session.sql` is handed straight to DuckDB.",
)
DUCKDB_INSTANCE = Patch(
    "dbt.adapters.duckdb.connections:DuckDBConnectionManager._ENV",
    None,
    "dbt-duckdb keeps one instance, and its file lock, until the process ends. We share it and release it.",
)
JINJA_DATETIME = Patch(
    "dbt.context.base:get_datetime_module_context",
    "",
    "`modules.datetime` must give one time in all of a run's builds.",
)
RUN_STARTED_AT = Patch(
    "dbt.tracking:User.__init__", "self", "`run_started_at` must be one time in all of a run's builds."
)
BATCHES_END = Patch(
    "dbt.materializations.incremental.microbatch:MicrobatchBuilder.build_end_time",
    "self",
    "A microbatch model must build up to the time of a load, which may be long ago.",
)
BATCHES_START = Patch(
    "dbt.materializations.incremental.microbatch:MicrobatchBuilder.build_start_time",
    "self, checkpoint",
    "It must build all batches since the load before. `--event-time-start` would take the place of its `lookback`.",
)
SCHEMA_DEFAULTS = Patch(
    "mashumaro.jsonschema.schema:_default",
    "",
    "dbt builds JSON schemas to validate a project. Their `default` notes, which validation ignores, take a second.",
)
PARSE_MACRO = Patch(
    "dbt_common.clients.jinja:MacroFuzzEnvironment.parse",
    "self, source",
    "dbt parses every macro to list it, and again to find its calls. Both only read the tree.",
)
FLAG_SOURCE = Patch(
    "dbt_common.behavior_flags:BehaviorFlagRendered._default_source",
    "",
    "dbt reads the source of every frame on the stack, to name a module in a warning that nobody sees here.",
)
FIRE_EVENT = Patch(
    "dbt_common.events.event_manager:EventManager.fire_event",
    "self, e, level",
    "dbt makes a message of each debug event, also when nothing is logged.",
)


def senders(adapter: str) -> list[Patch]:
    """The methods of an adapter's connection manager through which SQL leaves. The last one sends all of it."""
    return [BIGQUERY_EXECUTE] if adapter == "bigquery" else [EXECUTE, ADD_QUERY]
