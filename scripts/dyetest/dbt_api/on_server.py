"""The patches that dbt needs on a server: every statement is heard before it is sent, and no hook runs."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

from dbt.adapters.base.connections import BaseConnectionManager
from dbt.adapters.factory import get_adapter_class_by_name
from dbt.artifacts.schemas.results import RunStatus
from dbt_common.exceptions import DbtRuntimeError

from dyetest.dbt_api.link import is_breakdown, unreachable
from dyetest.engines.records import NodeRun
from dyetest.sandbox.schema_guard import OutsideScratch


@contextmanager
def overheard(adapter: str, hear: Callable[[str], str]) -> Iterator[None]:
    """An adapter sends SQL through either of two methods, one of which may call the other."""
    manager = get_adapter_class_by_name(adapter).ConnectionManager
    is_sending = False
    breakdowns: list[Exception] = []

    def tapped(send: Any) -> Any:
        def tapped_send(connections: Any, sql: str, *arguments: Any, **named: Any) -> Any:
            nonlocal is_sending
            if is_sending:
                return send(connections, sql, *arguments, **named)
            try:
                hear(sql)
            except OutsideScratch as refusal:
                raise DbtRuntimeError(str(refusal)) from None
            is_sending = True
            try:
                return send(connections, sql, *arguments, **named)
            except Exception as error:
                if is_breakdown(error):
                    breakdowns.append(error)
                raise
            finally:
                is_sending = False

        return tapped_send

    with ExitStack() as patches:
        for method in ("execute", "add_query"):
            patches.enter_context(patch.object(manager, method, tapped(getattr(manager, method))))
        yield
    # dbt makes it the node's error, which would be blamed on the fault.
    if breakdowns:
        raise unreachable(breakdowns[0])


def skip_node_hooks(run: NodeRun, macro: Any, hooks: list[Any], inside_transaction: bool = True) -> str:
    """In the place of the macro run_hooks."""
    for hook in hooks:
        if hook.get("transaction") == inside_transaction:
            _note(run, hook["sql"], partial(macro.context["render"], hook["sql"]))
    return ""


def skip_project_hooks(run: NodeRun, task: Any, adapter: Any, hook_type: Any, context: Any) -> Any:
    """In the place of RunTask.safe_run_hooks."""
    hooks = task.get_hooks_by_type(hook_type)
    for number, hook in enumerate(hooks, 1):
        _note(run, hook.raw_code, partial(task.get_hook_sql, adapter, hook, number, len(hooks), context))
    return RunStatus.Success


def _note(run: NodeRun, code: str, render: Callable[[], str]) -> None:
    """A hook that renders empty, and needs no connection to do so, is no hook."""
    try:
        with patch.object(BaseConnectionManager, "get_thread_connection", side_effect=OutsideScratch):
            if not render().strip():
                return
    except Exception:  # It asked for the connection, or failed. Either way it is skipped.
        pass
    run.skipped.append(" ".join(code.split())[:200])
