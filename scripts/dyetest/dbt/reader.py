"""A project's own warehouse through its dbt adapter, for reading only."""

import logging
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from dbt.adapters.factory import get_adapter_by_type
from dbt.compilation import Compiler

from dyetest.common.errors import ConfigError, gist
from dyetest.common.options import DbtOptions
from dyetest.databases.statements import statements
from dyetest.datasets.engines import EngineError
from dyetest.dbt.graph import Node
from dyetest.dbt.invocation import check_parsed, invoke
from dyetest.dbt.manifest import read_project
from dyetest.dbt.target import Target
from dyetest.harness.sandbox.schema_guard import only_reads


class Reader:
    def __init__(self, adapter: Any, manifest: Any, target: Target) -> None:
        self._adapter, self._manifest = adapter, manifest
        self.dialect = target.adapter
        self.project = read_project(manifest, adapter.config, target, False)

    def compiled(self, node: Node) -> str:
        try:
            own = self._manifest.nodes[node.id]
            return str(Compiler(self._adapter.config).compile_node(own, self._manifest, {}, write=False).compiled_code)
        except Exception as error:  # dbt too turns any exception from a macro into the node's error.
            raise ConfigError(f"dbt can't compile {node.name}: {_cause(error)}") from None

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self._cursor(sql) as cursor:
            return [tuple(row) for row in cursor.fetchall()]

    def columns(self, sql: str) -> list[tuple[str, str]]:
        with self._cursor(f"select * from ({sql}\n) as described limit 0") as cursor:
            found = [(name, code) for name, code, *_ in cursor.description]
        if self.dialect == "postgres":
            codes = [code for _, code in found]
            names = dict(self.rows(f"select code, format_type(code, null) from unnest(array{codes}) as code"))
            return [(name, names[code]) for name, code in found]
        # A Thrift server says INT_TYPE where a session says int.
        return [(name, code.lower().removesuffix("_type")) for name, code in found]

    @contextmanager
    def _cursor(self, sql: str) -> Iterator[Any]:
        # PySpark logs each error with its Java stack before it raises it.
        before = logging.root.manager.disable
        logging.disable(logging.ERROR)
        try:
            yield self._adapter.connections.add_query(sql, auto_begin=False)[1]
        except Exception as error:  # Each driver has errors of its own, and Spark raises some only while fetching.
            raise EngineError(_cause(error)) from None
        finally:
            logging.disable(before)


@contextmanager
def open_reader(options: DbtOptions, target: Target, scratch: Path) -> Iterator[Reader]:
    dialect = target.adapter
    parsed = invoke(["parse", "--no-partial-parse"], options, scratch)
    check_parsed(parsed, target.profile)
    manifest = parsed.result
    adapter = get_adapter_by_type(dialect)
    adapter.set_macro_resolver(manifest)
    add_query = adapter.connections.add_query

    def add_reading_query(sql: str, *rest: Any, **named: Any) -> Any:
        """Macros that a test calls while it compiles pass through here too."""
        if not only_reads(sql, dialect) or len(statements(sql, dialect)) != 1:
            raise EngineError("only one statement that reads may run. Look for a semicolon or an open quote.")
        # A function in a SELECT can write too.
        return add_query("set transaction read only; " * (dialect == "postgres") + sql, *rest, **named)

    # Like dbt, work in the project's folder: a Spark session looks for its tables there.
    with (
        chdir(options.project_dir),
        patch.object(adapter.connections, "add_query", add_reading_query),
        adapter.connection_named("dyetest"),
    ):
        reader = Reader(adapter, manifest, target)
        try:
            reader.rows("select 1")
        except EngineError as error:
            raise ConfigError(f"Can't reach the target '{target.name}': {error} `dbt debug` tests it.") from None
        yield reader


def _cause(error: Exception) -> str:
    """Without dbt's headings, and without the plan that Spark adds."""
    cause = gist(error).split(" SQLSTATE")[0]
    return cause.replace("Database Error ", "").replace("Runtime Error ", "").rstrip(".") + "."
