"""A model, seed or source of a dbt project as a dataset. The project's databases are opened for reading only."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from dyetest.common.errors import ConfigError, DyetestError, unknown
from dyetest.common.machine import memory_for
from dyetest.common.options import DbtOptions
from dyetest.common.sql import Connection, quote
from dyetest.common.yaml_files import dump_yaml
from dyetest.datasets.dataset import CompiledTest, Dataset
from dyetest.datasets.engines import SERVERS, DuckDB, Engine, EngineError
from dyetest.dbt.graph import Node, Project
from dyetest.dbt.profile import read_target
from dyetest.dbt.reader import open_reader
from dyetest.dbt.target import Limits, Target
from dyetest.harness.driver.warm_dbt import Dbt
from dyetest.harness.model.baseline import SandboxDir
from dyetest.harness.runner.redact import redact
from dyetest.harness.sandbox.copies import attach_read_only
from dyetest.harness.sandbox.file_guard import FileGuard

_Compile = Callable[[Node], str]


@contextmanager
def open_node(name: str, options: DbtOptions, scratch: Path) -> Iterator[Dataset]:
    target = read_target(options)
    if target.is_server and target.adapter not in SERVERS:
        raise ConfigError(
            f"The target '{target.name}' uses the adapter {target.adapter}, and this command runs on duckdb, "
            "postgres and spark. Choose another with --target, or name a CSV or Parquet file."
        )
    try:
        with (_on_server if target.is_server else _in_duckdb)(options, target, scratch) as opened:
            engine, project, compiled = opened
            node = _find(project, name)
            relation = _relation(engine, node, compiled)
            yield Dataset(node.name, engine, relation, lambda: _tests(project, node, compiled))
    except DyetestError as error:
        raise redact(error, target.secrets()) from None


@contextmanager
def _on_server(options: DbtOptions, target: Target, scratch: Path) -> Iterator[tuple[Engine, Project, _Compile]]:
    with open_reader(options, target, scratch) as reader:
        yield reader, reader.project, reader.compiled


@contextmanager
def _in_duckdb(options: DbtOptions, target: Target, scratch: Path) -> Iterator[tuple[Engine, Project, _Compile]]:
    profiles = target.profiles_at(SandboxDir(scratch / "sandbox"), Limits(memory_for(jobs=1), scratch / "spill"))
    (scratch / "profiles.yml").write_text(dump_yaml(profiles), encoding="utf-8")
    dbt = Dbt(options, target, scratch, FileGuard(scratch, options.project_dir))
    dbt.load()
    project = dbt.project_as_written()
    with closing(dbt.connect_overlay()) as db, _originals_attached(db, target):
        yield DuckDB(db), project, lambda node: _compiled(dbt, project, node)


def _find(project: Project, name: str) -> Node:
    nodes = {node.name: node for node in project.in_order(project.of_kind("model", "seed", "source"))}
    if name not in nodes:
        raise ConfigError(unknown("file, model, seed or source", name, nodes))
    return nodes[name]


@contextmanager
def _originals_attached(db: Connection, target: Target) -> Iterator[None]:
    """Puts the user's databases in the place of the overlay's empty ones, and lets go of them afterwards."""
    originals = {catalog: file for catalog, file in target.catalogs.items() if file}
    # The sandbox's profile keeps to one thread.
    db.execute("reset threads; set enable_progress_bar = false; use memory")
    try:
        for catalog, file in originals.items():
            db.execute(f"detach {quote(catalog)}")
            attach_read_only(db, file, catalog)
        db.execute(f"use {quote(target.catalog)}.main")
        yield
    finally:
        db.execute("use memory")
        for catalog in originals:
            db.execute(f"detach database if exists {quote(catalog)}")


def _relation(engine: Engine, node: Node, compiled: _Compile) -> str:
    relation = node.origin or str(node.relation or f"(\n{compiled(node)}\n) as dataset")
    try:
        engine.columns(f"select * from {relation}")
    except EngineError as error:
        way_out = "Load it" if node.kind == "source" else f"Run `dbt build --select +{node.name}`"
        cause = str(error).split(" Did you mean")[0].split(" Verify the spelling")[0]
        way_out = "Get the right to read it" if "permission denied" in cause else way_out
        raise ConfigError(f"Can't read the {node.kind} {node.name}: {cause} {way_out} first.") from None
    return relation


def _compiled(dbt: Dbt, project: Project, node: Node) -> str:
    ephemerals = {above for above in project.above([node.id]) if project.nodes[above].materialized == "ephemeral"}
    run = dbt.render(node.id, ephemerals)
    if run.status == "error":
        raise ConfigError(f"dbt can't compile {node.name}: {run.message}")
    return run.sql


def _tests(project: Project, node: Node, compiled: _Compile) -> list[CompiledTest]:
    return [
        CompiledTest(test.name, test.rule, compiled(test))
        for test in project.in_order(project.children[node.id])
        if test.rule and _is_about(test, node)
    ]


def _is_about(test: Node, node: Node) -> bool:
    """A `relationships` test reads the table that it points at too, and is no rule of that table."""
    assert test.rule
    if test.rule.subject:
        return test.rule.subject == node.id
    # dbt records no subject for a generic test of a source, and a singular test has none.
    source = "source('{}', '{}')".format(*node.id.split(".", 3)[2:]) if node.kind == "source" else None
    return not test.rule.generic or (source is not None and source in test.rule.arguments["model"])
