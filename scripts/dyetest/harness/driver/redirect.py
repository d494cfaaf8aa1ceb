"""Moving every relation of a manifest into scratch schemas, whatever macro or config chose its place."""

from typing import Any

from dbt.adapters.factory import get_relation_class_by_name

from dyetest.common.errors import ConfigError
from dyetest.common.sql import Relation
from dyetest.dbt.graph import Project
from dyetest.harness.sandbox.schema_guard import SchemaGuard

# These would put a table's files elsewhere, or show the corrupted data to other people.
_DROPPED_CONFIGS = ("location_root", "grant_access_to")


def into_scratch(manifest: Any, config: Any, guard: SchemaGuard) -> dict[str, Relation]:
    """Returns the user's own relation of each node. Raises ConfigError if dbt would still write outside."""
    relation_class = get_relation_class_by_name(config.credentials.type)
    schemas: dict[tuple[str, str], str] = {}
    originals = {}
    built = [*manifest.nodes.values(), *getattr(manifest, "functions", {}).values()]
    for node in [*built, *manifest.sources.values()]:
        original = originals[node.unique_id] = Relation(
            node.database or "", node.schema, node.identifier.strip('"`'), node.relation_name or ""
        )
        node.schema = schemas.setdefault(original.key[:2], f"{guard.prefix}{len(schemas)}")
        node.database = config.credentials.database
        if node.resource_type.value == "source":
            node.quoting.database, node.quoting.schema = (config.quoting[part] for part in ("database", "schema"))
            node.relation_name = str(relation_class.create_from(_NoQuoting, node))
            continue
        _keep_inside(node)
        is_written = node.resource_type.value == "function" or (node.is_relational and not node.is_ephemeral)
        if is_written or node.relation_name:
            node.relation_name = str(relation_class.create_from(config, node))
            if not guard.contains(node.relation_name):
                raise ConfigError(
                    f"dbt would write {node.name} to {node.relation_name}, which is not in a scratch schema of "
                    "dyetest's, so nothing was run. Give it an alias that is a plain name."
                )
    return originals


def note_originals(project: Project, originals: dict[str, Relation]) -> None:
    for node in project.nodes.values():
        if node.relation or (node.rule and node.rule.stores_in):
            node.stands_for = originals[node.id]
        if node.python:
            node.unsafe = "it is a Python model, which could write anywhere on the server"
        elif node.special == "a foreign key":
            node.unsafe = "its contract has a foreign key, which can't point at a corrupted input"


class _NoQuoting:
    """As in dbt, a source does not take the project's quoting."""

    quoting: dict[str, bool] = {}


def _keep_inside(node: Any) -> None:
    config = node.config
    for key in _DROPPED_CONFIGS:
        config._extra.pop(key, None)
    if getattr(config, "grants", None):
        config.grants = {}
    if getattr(config, "target_schema", None):
        config.target_database, config.target_schema = node.database, node.schema
