"""Listening in on dbt: which SQL each node sends, and when."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from dyetest.dbt import patches
from dyetest.harness.driver.guard import Guard
from dyetest.harness.model.clock import Clock
from dyetest.harness.model.records import NodeRun

_DBT_PACKAGES = ("dbt", "dbt_duckdb", "dbt_postgres", "dbt_snowflake", "dbt_bigquery", "dbt_trino")
_CREATES_A_TABLE = re.compile(r"create\s+table\s+(?:\"[^\"]*\"|[\w.])+\s+as\s+\((.*)\);?", re.S)
_COPIES_A_FILE = re.compile(r"copy\s.*?\sfrom\s+'(?:[^']|'')*'\s*\((.*)\);?", re.S | re.I)
_NAMING_MACROS = ("ref", "source", "generate_schema_name", "generate_alias_name", "generate_database_name")
_STANDS_ASIDE = "macro.dyetest.default__get_test_sql"
"""In a sandbox it only calls dbt's own."""


@dataclass
class SqlListener:
    guard: Guard
    clock: Clock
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
        run = self.runs[self.node]
        safe, skipped = self.guard.vet(sql, self.node)
        run.skipped += skipped
        safe = self.clock.held(safe)
        statement = safe.split("*/", 1)[-1].strip() if safe.startswith("/*") else safe.strip()
        if statement.lower().rstrip(";") not in ("", "begin", "commit", "rollback", "select 1"):
            run.statements += 1
            if self.phase == "render":
                run.compile_queries.append(statement)
            elif self.phase == "hook":
                run.hooks.append(statement)
            elif self.node.startswith("snapshot.") and (created := _CREATES_A_TABLE.fullmatch(statement)):
                run.created_as = created[1]
            elif self.node.startswith("seed.") and (copied := _COPIES_A_FILE.fullmatch(statement)):
                run.copy_options = copied[1]
            if self.phase != "render":
                run.script.append(statement)
            return self.clock.preamble + safe
        return safe


@contextmanager
def listening(listener: SqlListener) -> Iterator[None]:
    def execute(send: Any, cursor: Any, sql: str, *bindings: Any) -> Any:
        return send(cursor, listener.hear(sql), *bindings)

    def forward(find: Any, cursor: Any, name: str) -> Any:
        found = find(cursor, name)
        return (lambda sql, **options: found(listener.hear(sql), **options)) if name == "sql" else found

    def compile_node(compile_code: Any, compiler: Any, node: Any, *rest: Any, **named: Any) -> Any:
        if listener.phase == "hook":
            return compile_code(compiler, node, *rest, **named)
        with listener.at(node.unique_id, "render"):
            return compile_code(compiler, node, *rest, **named)

    def run_macro(call_macro: Any, generator: Any, *arguments: Any, **named: Any) -> Any:
        macro = generator.macro
        if listener.phase == "execute":
            if macro.name == "run_hooks":
                with listener.at(listener.node, "hook"):
                    run = listener.runs[listener.node]
                    return listener.guard.run_node_hooks(run, call_macro, generator, *arguments, **named)
            is_own = macro.package_name not in _DBT_PACKAGES and macro.unique_id != _STANDS_ASIDE
            if is_own and macro.name not in _NAMING_MACROS:
                listener.runs[listener.node].own_macro = listener.runs[listener.node].own_macro or macro.name
        return call_macro(generator, *arguments, **named)

    with (
        patches.DUCKDB_EXECUTE.around(execute),
        patches.DUCKDB_FORWARD.around(forward),
        listener.guard.overhearing(listener.hear),
        patches.COMPILE_NODE.around(compile_node),
        patches.CALL_MACRO.around(run_macro),
    ):
        yield


@contextmanager
def experiment_rules(listener: SqlListener, chosen: set[str], after_start_hooks: Callable[[], None]) -> Iterator[None]:
    """Makes `dbt build` run exactly the chosen nodes, and go on past a failed test."""

    def node(run_node: Any, runner: Any, manifest: Any) -> Any:
        with listener.at(runner.node.unique_id, "execute"):
            return run_node(runner, manifest)

    def hooks(run_hooks: Any, task: Any, adapter: Any, hook_type: Any, context: Any) -> Any:
        with listener.at(hook_type.value, "hook"):
            run = listener.runs[listener.node]
            status = listener.guard.run_project_hooks(run, run_hooks, task, adapter, hook_type, context)
        if hook_type.value == "on-run-start" and listener.runs["on-run-start"].hooks:
            after_start_hooks()
            adapter.cache.clear()
        return status

    def skip_downstream(skip: Any, task: Any, node_id: str, result: Any, *rest: Any) -> None:
        if result.status.value != "fail":
            skip(task, node_id, result, *rest)

    with (
        listening(listener),
        patches.SKIP_DOWNSTREAM.around(skip_downstream),
        patches.RUN_NODE.around(node),
        patches.PROJECT_HOOKS.around(hooks),
        patches.TEST_EDGES.around(lambda *_: None),
        patches.SELECTED_NODES.around(lambda *_, **__: set(chosen)),
    ):
        yield


@contextmanager
def skipping_idle_work() -> Iterator[None]:
    trees: dict[str, Any] = {}

    def parse_once(parse: Any, environment: Any, source: str, *rest: Any, **named: Any) -> Any:
        if source in trees:
            return trees.pop(source)
        trees[source] = parse(environment, source, *rest, **named)
        return trees[source]

    def unless_debug(fire: Any, manager: Any, e: Any, level: Any = None, *rest: Any, **named: Any) -> None:
        # Any other event may be a warning that `warn_error` makes an error of.
        if (level or e.level_tag()) != "debug" or any(rest) or any(named.values()):
            fire(manager, e, level, *rest, **named)

    with ExitStack() as patched:
        # These only save time, and users' versions of dbt's libraries differ.
        with suppress(AttributeError):
            patched.enter_context(patches.SCHEMA_DEFAULTS.around(lambda *_, **__: None))
        with suppress(AttributeError):
            patched.enter_context(patches.FLAG_SOURCE.around(lambda *_: "dbt"))
        patched.enter_context(patches.FIRE_EVENT.around(unless_debug))
        patched.enter_context(patches.PARSE_MACRO.around(parse_once))
        yield
