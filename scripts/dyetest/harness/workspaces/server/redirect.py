"""Moving every relation of a manifest into scratch schemas, whatever macro or config chose its place."""

from dataclasses import dataclass
from typing import Any

from dbt.adapters.factory import get_relation_class_by_name

from dyetest.common.errors import ConfigError
from dyetest.common.sql import Relation
from dyetest.dbt.graph import Project
from dyetest.harness.workspaces.server.adapters import place_named_in
from dyetest.harness.workspaces.server.schema_guard import SchemaGuard

_REFRESH_THEMSELVES = ("dynamic_table", "interactive_table", "materialized_view")
"""They have a table's rows. Outside PostgreSQL they also run on a schedule, or attach to what they read."""


@dataclass
class Move:
    original: Relation
    writes_to: str | None = None
    unsafe: str | None = None


def into_scratch(manifest: Any, config: Any, guard: SchemaGuard) -> dict[str, Move]:
    """Raises ConfigError if dbt would still write outside."""
    relation_class = get_relation_class_by_name(config.credentials.type)
    schemas: dict[tuple[str, str], str] = {}
    moves = {}
    built = [*manifest.nodes.values(), *getattr(manifest, "functions", {}).values()]
    for node in [*built, *manifest.sources.values()]:
        original = Relation(node.database or "", node.schema, node.identifier.strip('"`'), node.relation_name or "")
        move = moves[node.unique_id] = Move(original)
        node.schema = schemas.setdefault(original.key[:2], f"{guard.prefix}{len(schemas)}")
        node.database = config.credentials.database
        if node.resource_type.value == "source":
            node.quoting.database, node.quoting.schema = (config.quoting[part] for part in ("database", "schema"))
            node.relation_name = str(relation_class.create_from(_NoQuoting, node))
            continue
        _keep_inside(node, guard.adapter)
        if node.resource_type.value == "function" or (node.is_relational and not node.is_ephemeral):
            move.writes_to, move.unsafe = node.schema, _reaches_outside(node.config, guard.adapter)
        if move.writes_to or node.relation_name:
            node.relation_name = str(relation_class.create_from(config, node))
            if not guard.contains(node.relation_name):
                raise ConfigError(
                    f"dbt would write {node.name} to {node.relation_name}, which is not in a scratch schema of "
                    "dyetest's, so nothing was run. Give it an alias that is a plain name."
                )
    return moves


def note_moves(project: Project, moves: dict[str, Move]) -> None:
    for node in project.in_order(set(moves)):
        move = moves[node.id]
        node.writes_to, node.unsafe = move.writes_to, move.unsafe
        if node.relation or (node.rule and node.rule.stores_in):
            node.stands_for = move.original
        if node.python:
            node.unsafe = "it is a Python model, which could write anywhere on the server"
        elif node.special == "a foreign key":
            node.unsafe = "its contract has a foreign key, which can't point at a corrupted input"


class _NoQuoting:
    """As in dbt, a source does not take the project's quoting."""

    quoting: dict[str, bool] = {}


def _reaches_outside(config: Any, adapter: str) -> str | None:
    if config.materialized == "streaming_table":
        return "it is a streaming table, which starts a pipeline of its own"
    # A view has no files, whatever its folder's config says.
    if config.materialized != "view" and (key := place_named_in(config._extra, adapter)):
        return (
            f"its config `{key}` names a place outside the scratch schemas. To have it graded, leave that config "
            "unset when the var dyetest_sandbox is true"
        )
    return None


def _keep_inside(node: Any, adapter: str) -> None:
    config = node.config
    # These would show the rows to other people. dbt-trino sends docs to Starburst's API.
    config._extra.pop("grant_access_to", None)
    if hasattr(config, "grants"):
        config.grants, config.persist_docs = {}, {}
    if getattr(config, "target_schema", None):
        config.target_database, config.target_schema = node.database, node.schema
    if adapter != "postgres" and getattr(config, "materialized", None) in _REFRESH_THEMSELVES:
        config.materialized = "table"
