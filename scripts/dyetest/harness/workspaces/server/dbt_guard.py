"""dbt on a server: every statement is heard before it is sent, and most hooks are skipped."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from importlib import import_module
from typing import Any

from dbt.adapters.factory import get_adapter_class_by_name
from dbt.artifacts.schemas.results import RunStatus
from dbt_common.exceptions import DbtRuntimeError

from dyetest.common.errors import gist
from dyetest.databases.budget import QueryBudget
from dyetest.databases.disturbances import is_disturbance
from dyetest.databases.server import is_breakdown, unreachable
from dyetest.databases.statements import dialect_of, is_part_of_table, statement_count
from dyetest.dbt import patches
from dyetest.dbt.graph import Project
from dyetest.harness.driver.guard import Guard
from dyetest.harness.model.records import NodeRun
from dyetest.harness.workspaces.server.bigquery_api import api_overheard
from dyetest.harness.workspaces.server.redirect import into_scratch, note_moves
from dyetest.harness.workspaces.server.schema_guard import OutsideScratch, SchemaGuard


class ServerGuard(SchemaGuard, Guard):
    def vet(self, sql: str, node: str) -> tuple[str, list[str]]:
        self.check(sql, node)
        return sql, []

    def overhearing(self, hear: Callable[[str], str]) -> AbstractContextManager[None]:
        return _overheard(self, hear)

    def run_node_hooks(self, run: NodeRun, call: Any, macro: Any, *arguments: Any, **named: Any) -> Any:
        return _run_own_hooks(run, self.dialect, macro, call, *arguments, **named)

    def run_project_hooks(self, run: NodeRun, call: Any, task: Any, adapter: Any, hook_type: Any, context: Any) -> Any:
        hooks = task.get_hooks_by_type(hook_type)
        for number, hook in enumerate(hooks, 1):
            if _rendered(partial(task.get_hook_sql, adapter, hook, number, len(hooks), context)) != "":
                _note_skipped(run, hook.raw_code)
        return RunStatus.Success

    def placed(self, manifest: Any, config: Any, read: Callable[[], Project]) -> Project:
        moves = into_scratch(manifest, config, self)
        project = read()
        note_moves(project, moves)
        return project


@contextmanager
def _overheard(guard: ServerGuard, hear: Callable[[str], str]) -> Iterator[None]:
    """An adapter sends SQL through either of two methods, one of which may call the other."""
    manager = get_adapter_class_by_name(guard.adapter).ConnectionManager
    is_sending = False
    breakdowns: list[Exception] = []

    def checked(sql: str) -> str:
        try:
            return hear(sql)
        except OutsideScratch as refusal:
            raise DbtRuntimeError(str(refusal)) from None

    def heard(send: Any, connections: Any, sql: str, *arguments: Any, **named: Any) -> Any:
        nonlocal is_sending
        if is_sending:
            return send(connections, sql, *arguments, **named)
        sql = guard.to_send(checked(sql))
        is_sending = True
        try:
            return send(connections, sql, *arguments, **named)
        except Exception as error:
            if is_breakdown(error):
                breakdowns.append(error)
            elif is_disturbance(error):
                guard.disturbances.append(gist(error))
            raise
        finally:
            is_sending = False

    with ExitStack() as patched:
        for sender in patches.senders(guard.adapter):
            patched.enter_context(sender.around(heard, manager))
        if guard.adapter == "bigquery":
            patched.enter_context(api_overheard(checked))
        yield
    # dbt makes it the node's error, which would be blamed on the fault.
    if breakdowns:
        raise unreachable(breakdowns[0])


def count_queries_of(adapter: str, budget: QueryBudget) -> None:
    """For the rest of this process's life."""

    def counted(send: Any, connections: Any, sql: str, *arguments: Any, **named: Any) -> Any:
        # Snowflake and Trino get each statement by itself, and BigQuery runs each as a job.
        budget.spend(sql, 1 if adapter == "postgres" else statement_count(sql, dialect_of(adapter)))
        return send(connections, sql, *arguments, **named)

    manager = import_module(f"dbt.adapters.{adapter}").Plugin.adapter.ConnectionManager
    patches.senders(adapter)[-1].around(counted, manager).__enter__()


def _run_own_hooks(
    run: NodeRun, dialect: str, macro: Any, call: Any, hooks: list[Any], inside_transaction: bool = True
) -> Any:
    """Only those run that are part of the node's own table."""
    context, kept = macro.context, []
    table = context["this"].schema.lower(), context["this"].identifier.lower()
    for hook in (hook for hook in hooks if hook.get("transaction") == inside_transaction):
        sql = _rendered(partial(context["render"], hook["sql"]))
        if sql and is_part_of_table(sql, dialect, table) and _has_table(context, hooks is context["pre_hooks"]):
            kept.append(hook)
        elif sql != "":
            _note_skipped(run, hook["sql"])
    return call(macro, kept, inside_transaction) if kept else ""


def _has_table(context: Any, is_before: bool) -> bool:
    """A view would pass a write on to the table beneath it, which may be the user's."""
    if is_before:
        return bool(context["is_incremental"]())
    return context["model"]["config"]["materialized"] in ("table", "incremental", "snapshot", "seed")


def _rendered(render: Callable[[], str]) -> str | None:
    """None for a hook that asks for the connection, or fails. Hooks that render to nothing are ignored."""
    try:
        with patches.HOOK_CONNECTION.around(_refuse):
            return render().strip()
    except Exception:  # A macro may raise anything.
        return None


def _note_skipped(run: NodeRun, code: str) -> None:
    run.skipped.append(" ".join(code.split())[:200])


def _refuse(*_: object) -> None:
    raise OutsideScratch
