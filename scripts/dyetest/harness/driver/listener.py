"""Listening in on dbt: which SQL each node sends, and when. Each patch here says why dbt offers no other way."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

from dbt.adapters.duckdb.environments.local import DuckDBCursorWrapper
from dbt.clients.jinja import MacroGenerator
from dbt.compilation import Compiler, Linker
from dbt.graph import NodeSelector
from dbt.task.base import BaseRunner
from dbt.task.run import RunTask
from dbt_common.clients.jinja import MacroFuzzEnvironment
from mashumaro.jsonschema import schema as json_schemas

from dyetest.harness.driver.on_server import overheard, run_own_hooks, skip_project_hooks
from dyetest.harness.model.records import NodeRun
from dyetest.harness.sandbox.file_guard import FileGuard
from dyetest.harness.sandbox.schema_guard import SchemaGuard

_DBT_PACKAGES = ("dbt", "dbt_duckdb", "dbt_postgres")
_CREATES_A_TABLE = re.compile(r"create\s+table\s+(?:\"[^\"]*\"|[\w.])+\s+as\s+\((.*)\);?", re.S)
_NAMING_MACROS = ("ref", "source", "generate_schema_name", "generate_alias_name", "generate_database_name")
_STANDS_ASIDE = "macro.dyetest.default__get_test_sql"
"""In a sandbox it only calls dbt's own."""


@dataclass
class SqlListener:
    guard: FileGuard | SchemaGuard
    runs: defaultdict[str, NodeRun] = field(default_factory=lambda: defaultdict(NodeRun))
    node: str = ""
    phase: str = ""
    """`render`, `execute` or `hook`."""

    @contextmanager
    def at(self, node: str, phase: str) -> Iterator[None]:
        before = self.node, self.phase
        self.node, self.phase = node, phase
        try:
            yield
        finally:
            self.node, self.phase = before

    def hear(self, sql: str) -> str:
        safe, run = sql, self.runs[self.node]
        if isinstance(self.guard, SchemaGuard):
            self.guard.check(sql, self.node)
        else:
            safe, skipped = self.guard.vet(sql)
            run.skipped += skipped
        statement = safe.split("*/", 1)[-1].strip() if safe.startswith("/*") else safe.strip()
        if statement.lower().rstrip(";") not in ("", "begin", "commit", "rollback", "select 1"):
            run.statements += 1
            if self.phase == "render":
                run.compile_queries.append(statement)
            elif self.phase == "hook":
                run.hooks.append(statement)
            elif self.node.startswith("snapshot.") and (created := _CREATES_A_TABLE.fullmatch(statement)):
                run.created_as = created[1]
        return safe


def skip_schema_defaults() -> None:
    """dbt builds JSON schemas to validate a project. Their `default` notes, which validation ignores, take a second."""
    if hasattr(json_schemas, "_default"):
        json_schemas._default = lambda *_, **__: None


def parse_macros_once() -> None:
    """dbt parses every macro to list it, and again to find its calls. Both only read the tree."""
    parse = MacroFuzzEnvironment.parse
    trees: dict[str, Any] = {}

    def remembered(environment: Any, source: str, *rest: Any, **named: Any) -> Any:
        if source in trees:
            return trees.pop(source)
        trees[source] = parse(environment, source, *rest, **named)
        return trees[source]

    patch.object(MacroFuzzEnvironment, "parse", remembered).start()


@contextmanager
def listening(listener: SqlListener) -> Iterator[None]:
    """dbt's events don't tell a query made while rendering from one made by a hook, and can't stop either."""
    execute, compile_code, call_macro = DuckDBCursorWrapper.execute, Compiler._compile_code, MacroGenerator.__call__

    def tapped_execute(cursor: Any, sql: str, *bindings: Any) -> Any:
        return execute(cursor, listener.hear(sql), *bindings)

    def tapped_sql(cursor: Any, sql: str, **options: Any) -> Any:
        return cursor._cursor.sql(listener.hear(sql), **options)

    def tapped_compile(compiler: Any, node: Any, *rest: Any, **named: Any) -> Any:
        if listener.phase == "hook":
            return compile_code(compiler, node, *rest, **named)
        with listener.at(node.unique_id, "render"):
            return compile_code(compiler, node, *rest, **named)

    def tapped_macro(generator: Any, *arguments: Any, **named: Any) -> Any:
        macro = generator.macro
        if listener.phase == "execute":
            if macro.name == "run_hooks":
                with listener.at(listener.node, "hook"):
                    if isinstance(listener.guard, SchemaGuard):
                        run, dialect = listener.runs[listener.node], listener.guard.dialect
                        return run_own_hooks(run, dialect, generator, call_macro, *arguments, **named)
                    return call_macro(generator, *arguments, **named)
            is_own = macro.package_name not in _DBT_PACKAGES and macro.unique_id != _STANDS_ASIDE
            if is_own and macro.name not in _NAMING_MACROS:
                listener.runs[listener.node].own_macro = listener.runs[listener.node].own_macro or macro.name
        return call_macro(generator, *arguments, **named)

    with (
        patch.object(DuckDBCursorWrapper, "execute", tapped_execute),
        patch.object(DuckDBCursorWrapper, "sql", tapped_sql, create=True),
        overheard(listener.guard.adapter, listener.hear) if isinstance(listener.guard, SchemaGuard) else nullcontext(),
        patch.object(Compiler, "_compile_code", tapped_compile),
        patch.object(MacroGenerator, "__call__", tapped_macro),
    ):
        yield


@contextmanager
def experiment_rules(listener: SqlListener, chosen: set[str], after_start_hooks: Callable[[], None]) -> Iterator[None]:
    """Makes `dbt build` run exactly the chosen nodes, and go on past a failed test.

    `dbt run` and then `dbt test` would run the hooks twice, test stale tables, and leave snapshots out.
    """
    run_node, run_hooks = BaseRunner.run_with_hooks, RunTask.safe_run_hooks

    def tapped_node(runner: Any, manifest: Any) -> Any:
        with listener.at(runner.node.unique_id, "execute"):
            return run_node(runner, manifest)

    def tapped_hooks(task: Any, adapter: Any, hook_type: Any, context: Any) -> Any:
        with listener.at(hook_type.value, "hook"):
            if isinstance(listener.guard, SchemaGuard):
                return skip_project_hooks(listener.runs[listener.node], task, adapter, hook_type, context)
            status = run_hooks(task, adapter, hook_type, context)
        if hook_type.value == "on-run-start" and listener.runs["on-run-start"].hooks:
            after_start_hooks()
            adapter.cache.clear()
        return status

    with (
        listening(listener),
        patch.object(BaseRunner, "run_with_hooks", tapped_node),
        patch.object(RunTask, "safe_run_hooks", tapped_hooks),
        patch.object(Linker, "add_test_edges", lambda *_: None),
        patch.object(NodeSelector, "get_selected", lambda *_, **__: set(chosen)),
    ):
        yield
