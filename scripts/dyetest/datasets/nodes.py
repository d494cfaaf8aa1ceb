"""A model, seed or source of a dbt project as a dataset. The project's databases are opened for reading only."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from dyetest.common.errors import ConfigError, unknown
from dyetest.common.options import DbtOptions
from dyetest.common.secrets import masking
from dyetest.common.sql import cause_of
from dyetest.datasets.dataset import CompiledTest, Dataset
from dyetest.dbt.graph import Node, Project
from dyetest.dbt.macros import TEXT_TYPES
from dyetest.dbt.profile import read_target
from dyetest.dbt.reader import Reader, open_reader


@contextmanager
def open_node(name: str, options: DbtOptions, scratch: Path) -> Iterator[Dataset]:
    target = read_target(options)
    if target.adapter not in TEXT_TYPES:
        raise ConfigError(
            f"The target '{target.name}' uses the adapter {target.adapter}, and this command runs on "
            f"{', '.join(sorted(TEXT_TYPES))}. Choose another with --target, or name a file."
        )
    with masking(target.secrets()), open_reader(options, target, scratch) as reader:
        node = _find(reader.project, name)
        yield Dataset(node.name, reader.db, _relation(reader, node), lambda: _tests(reader, node))


def _find(project: Project, name: str) -> Node:
    nodes = {node.name: node for node in project.in_order(project.of_kind("model", "seed", "source"))}
    if name not in nodes:
        raise ConfigError(unknown("file, model, seed or source", name, nodes))
    return nodes[name]


def _relation(reader: Reader, node: Node) -> str:
    relation = node.origin or str(node.relation or f"(\n{reader.compiled(node)}\n) as dataset")
    try:
        reader.db.columns(relation)
    except duckdb.Error as error:
        way_out = "Load it" if node.kind == "source" else f"Run `dbt build --select +{node.name}`"
        cause = cause_of(error).split(" Did you mean")[0].split(" Verify the spelling")[0]
        way_out = "Get the right to read it" if "permission denied" in cause else way_out
        raise ConfigError(f"Can't read the {node.kind} {node.name}: {cause} {way_out} first.") from None
    return relation


def _tests(reader: Reader, node: Node) -> list[CompiledTest]:
    return [
        CompiledTest(test.name, test.rule, reader.compiled(test))
        for test in reader.project.in_order(reader.project.children[node.id])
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
