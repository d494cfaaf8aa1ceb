"""A project's own database, with its nodes compiled by dbt, for reading only."""

from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import duckdb
from dbt.adapters.factory import get_adapter_by_type
from dbt.compilation import Compiler

from dyetest.common.errors import ConfigError
from dyetest.common.machine import memory_for
from dyetest.common.options import DbtOptions
from dyetest.common.sql import Connection, cause_of, quote
from dyetest.common.yaml_files import dump_yaml
from dyetest.databases.base import Database
from dyetest.databases.duckdb import DuckDB, attach_read_only
from dyetest.databases.registry import connect
from dyetest.databases.statements import ONLY_READS, is_one_query
from dyetest.dbt import patches
from dyetest.dbt.graph import Node, Project
from dyetest.dbt.invocation import check_parsed, invoke, load_manifest, release_duckdb, save_manifest
from dyetest.dbt.manifest import read_project
from dyetest.dbt.target import Limits, Target


@dataclass
class Reader:
    db: Database
    project: Project
    _adapter: Any
    _manifest: Any

    def compiled(self, node: Node) -> str:
        def reading(send: Any, connections: Any, sql: str, *rest: Any, **named: Any) -> Any:
            """A macro may run queries while it compiles."""
            if not (is_one_query(sql, self.db.dialect) and self.db.only_reads(sql)):
                raise ConfigError(ONLY_READS)
            # A function in a SELECT can write too.
            return send(
                connections, "set transaction read only; " * (self.db.dialect == "postgres") + sql, *rest, **named
            )

        try:
            with patches.senders(self._adapter.type())[-1].around(reading, type(self._adapter.connections)):
                self._adapter.acquire_connection(node.id)
                own = self._manifest.nodes[node.id]
                return str(
                    Compiler(self._adapter.config).compile_node(own, self._manifest, {}, write=False).compiled_code
                )
        except Exception as error:  # dbt too turns any exception from a macro into the node's error.
            raise ConfigError(f"dbt can't compile {node.name}: {cause_of(error)}") from None


@contextmanager
def open_reader(options: DbtOptions, target: Target, scratch: Path) -> Iterator[Reader]:
    with ExitStack() as opened:
        # Like dbt, work in the project's folder: a Spark session looks for its tables there.
        opened.enter_context(chdir(options.project_dir))
        if target.catalogs:
            profiles = target.profiles_at(scratch, Limits(memory_for(jobs=1), scratch / "spill"))
            (scratch / "profiles.yml").write_text(dump_yaml(profiles), encoding="utf-8")
            options = replace(options, profiles_dir=scratch, profile=target.profile, target=target.name)
        parsed = invoke(["parse", "--no-partial-parse"], options, scratch)
        check_parsed(parsed, target.profile)
        adapter, manifest = get_adapter_by_type(target.adapter), parsed.result
        adapter.set_macro_resolver(manifest)
        opened.callback(adapter.cleanup_connections)
        db: Database
        if target.catalogs:
            opened.callback(release_duckdb)
            db = DuckDB(_with_originals(adapter, target))
        else:
            db = server = connect(target.adapter, opened.enter_context(duckdb.connect()), lambda: adapter)
            opened.callback(server.close)
            server.forbid_writes()
        # Reading a project points its file sources into a sandbox, so it gets a copy of the manifest.
        project = read_project(load_manifest(save_manifest(manifest)), adapter.config, target, False)
        yield Reader(db, project, adapter, manifest)


def _with_originals(adapter: Any, target: Target) -> Connection:
    """Puts the user's databases, read-only, in the place of the empty ones that the profile now names."""
    db: Connection = adapter.acquire_connection("dyetest").handle.cursor()._cursor.cursor()
    db.execute("reset threads; set enable_progress_bar = false; attach ':memory:' as dyetest_idle; use dyetest_idle")
    for catalog, file in target.catalogs.items():
        if file:
            db.execute(f"detach {quote(catalog)}")
            attach_read_only(db, file, catalog)
    db.execute(f"use {quote(target.catalog)}.main")
    return db
