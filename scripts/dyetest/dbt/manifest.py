"""dbt's manifest as a Project, and the edits that make it safe to build in a sandbox."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from dyetest.common.sql import Relation
from dyetest.dbt.dropped import dropped_tests
from dyetest.dbt.graph import Declaration, DroppedTest, Freshness, Increment, Node, Owner, Project, Rule, UnitTest
from dyetest.dbt.target import Target, stays_inside

_KINDS: dict[str, Any] = {"model": "model", "snapshot": "model", "seed": "seed", "test": "test", "function": "function"}
_PLAIN_MATERIALIZATIONS = ("table", "view", "ephemeral", "incremental", "snapshot", "test", "seed")
_KEPT_BY_THE_DATABASE = ("materialized_view", "dynamic_table", "table_function", "streaming_table")
_JINJA_CLOCK = re.compile(r"\brun_started_at\b|\bmodules\.datetime\b")


def read_project(manifest: Any, config: Any, target: Target, warnings_are_errors: bool) -> Project:
    """Also points sources that lie outside the copied databases, and external models, into the sandbox."""
    # A server has no catalog that is out of reach.
    catalogs = {catalog.lower() for catalog in target.catalogs} or None
    built = [*manifest.nodes.values(), *getattr(manifest, "functions", {}).values()]
    nodes = [_node(node, catalogs) for node in built if node.resource_type.value in _KINDS and node.config.enabled]
    copied_in: dict[str, Relation] = {}
    for source in manifest.sources.values():
        nodes.append(_source(source, target.catalog, catalogs, copied_in))
        if freshness := _freshness(source, nodes[-1]):
            nodes.append(freshness)
    _make_names_unique(nodes)
    _assign_owners(nodes, manifest, config.project_name)
    timed_macros = _macros_with_the_time(manifest)
    for node in nodes:
        own = manifest.nodes.get(node.id) or manifest.sources.get(node.id)
        if node.id in manifest.nodes:
            node.has_jinja_clock = bool(_JINJA_CLOCK.search(own.raw_code) or timed_macros & {*own.depends_on.macros})
        if node.kind == "model":
            node.file, node.is_in_a_package = _file(own, config), own.package_name != config.project_name
        is_declarable = node.relation or node.kind == "model"
        if is_declarable and own.package_name == config.project_name and not getattr(own, "version", None):
            node.declaration = _declaration(own)
    declared = {node.relation.key for node in nodes if node.relation and node.kind == "source"}
    for node in nodes:
        if node.rule and node.rule.stores_in and node.rule.stores_in.key in declared:
            node.relation = node.rule.stores_in
    for semantic in manifest.semantic_models.values():
        for node in (node for node in nodes if node.id in semantic.depends_on.nodes):
            node.measures = node.measures or frozenset()
            for measure in semantic.measures:
                words = frozenset(re.findall(r"\w+", str(measure.expr or measure.name).lower()))
                node.measures |= words
                if measure.agg.value == "sum" and not measure.non_additive_dimension:
                    node.summed |= words
    exposed = {parent for exposure in manifest.exposures.values() for parent in exposure.depends_on.nodes}
    packages, macro_folder = (
        {macro.package_name for macro in manifest.macros.values()},
        [*config.macro_paths, "macros"][0],
    )
    project = Project(
        config.project_name, {n.id: n for n in nodes}, exposed, warnings_are_errors, packages, macro_folder
    )
    project.test_folder = [*config.test_paths, "tests"][0]
    project.unit_tests = {
        test.unique_id: UnitTest(test.unique_id, test.name, test.depends_on.nodes[0])
        for test in manifest.unit_tests.values()
        if test.depends_on.nodes and test.config.enabled
    }
    project.dropped = list(dropped_tests(manifest, config.project_name))
    reason = "it has no loaded_at_field, so no change to rows can make it fire"
    project.dropped += [
        DroppedTest(_rule_name(source), reason, frozenset([source.unique_id]), can_fire=False)
        for source in manifest.sources.values()
        if source.freshness and f"freshness.{source.unique_id}" not in project.nodes
    ]
    return project


def add_edges(manifest: Any, project: Project) -> None:
    """Tells dbt of the edges that we found, so that it builds in the same order and skips the same nodes."""
    for node_id in project.of_kind("model", "test") & manifest.nodes.keys():
        parents = project.nodes[node_id].parents
        through_sources = project.above(parent for parent in parents if project.nodes[parent].kind == "source")
        known = manifest.nodes[node_id].depends_on.nodes
        known += sorted((parents | through_sources) - set(known))


def _macros_with_the_time(manifest: Any) -> set[str]:
    macros = manifest.macros
    found = {name for name, macro in macros.items() if _JINJA_CLOCK.search(macro.macro_sql)}
    while callers := {name for name, macro in macros.items() if found & {*macro.depends_on.macros}} - found:
        found |= callers
    return found


def _file(node: Any, config: Any) -> str:
    root = config.load_dependencies()[node.package_name].project_root
    return Path(os.path.relpath(Path(root, node.original_file_path), config.project_root)).as_posix()


def _increment(config: Any) -> Increment:
    key = config.get("unique_key") or []
    return Increment(
        unique_key=tuple(name.strip(' "`') for name in (key.split(",") if isinstance(key, str) else key)),
        survives_refresh=config.materialized == "snapshot" or config.get("full_refresh") is False,
        follows_columns=config.materialized == "snapshot" or config.get("on_schema_change") not in (None, "ignore"),
    )


def _node(node: Any, catalogs: set[str] | None) -> Node:
    config, kind = node.config, _KINDS[node.resource_type.value]
    result = Node(
        id=node.unique_id,
        name=_name(node),
        kind=kind,
        parents=set(node.depends_on_nodes),
        materialized=config.materialized,
        python=getattr(node, "language", "sql") == "python",
        contract=kind == "model" and config.contract.enforced,
        column_types=dict(config.column_types) if kind == "seed" else {},
        is_always_refreshed=config.get("full_refresh") is True,
        event_time=config.get("event_time"),
        is_microbatch=config.get("incremental_strategy") == "microbatch",
    )
    if kind == "test":
        result.rule = _rule(node, catalogs)
    elif kind != "function" and config.materialized != "ephemeral":
        result.relation = _relation(node, node.alias, catalogs)
        if catalogs and node.database.lower() not in catalogs:
            result.unsafe = f"it is built in '{node.database}', which is not a local DuckDB file of the profile"
    if result.keeps_state and config.materialized not in _KEPT_BY_THE_DATABASE:
        result.increment = _increment(config)
    if catalogs and config.materialized == "external":
        _keep_inside(node)
    result.special = _special(node, result)
    return result


def _name(node: Any) -> str:
    version = getattr(node, "version", None)
    return str(node.name) if version in (None, getattr(node, "latest_version", None)) else f"{node.name}.v{version}"


def _relation(node: Any, name: str, catalogs: set[str] | None) -> Relation:
    return Relation(node.database or "", node.schema, name, "" if catalogs else node.relation_name)


def _declaration(node: Any) -> Declaration:
    section = f"{node.resource_type.value}s"
    if section == "sources":
        return Declaration(section, (node.source_name, node.name), node.original_file_path)
    beside = str(PurePosixPath(node.original_file_path).with_name(f"_{section}.yml"))
    return Declaration(section, (node.name,), node.patch_path.split("://")[-1] if node.patch_path else beside)


def _special(node: Any, plain: Node) -> str | None:
    config = node.config
    if plain.python:
        return "a Python model"
    if plain.kind != "function" and config.materialized not in _PLAIN_MATERIALIZATIONS:
        return f"the materialization {config.materialized}"
    if plain.is_microbatch:
        return "a microbatch model"
    if plain.contract and any(rule.type.value == "foreign_key" for rule in node.all_constraints):
        return "a foreign key"
    return next((f"the config {key}" for key in ("indexes", "partitioned_by", "sorted_by") if config.get(key)), None)


def _rule(node: Any, catalogs: set[str] | None) -> Rule:
    config, metadata = node.config, getattr(node, "test_metadata", None)
    # As in dbt's macro, `store_failures: false` overrides the flag.
    stores = bool(node.should_store_failures) and config.store_failures is not False
    return Rule(
        severity=config.severity.lower(),
        fail_calc=config.fail_calc,
        warn_if=config.warn_if,
        error_if=config.error_if,
        limit=config.limit,
        stores_failures=stores and config.store_failures_as != "view",
        generic=metadata.name if metadata else None,
        subject=getattr(node, "attached_node", None),
        arguments=dict(metadata.kwargs) if metadata else {},
        tags=tuple(node.tags),
        where=config.where,
        stores_in=_relation(node, node.alias, catalogs) if stores else None,
    )


def _keep_inside(node: Any) -> None:
    extra = node.config._extra
    location = str(extra.get("location") or "")
    if location and ("{" in location or not stays_inside(location)):
        extra["location"] = node.unique_id + "".join(PurePosixPath(location.rsplit("}", 1)[-1]).suffixes)
    extra.update(plugin=None, glue_register=False)


def _source(source: Any, catalog: str, catalogs: set[str] | None, copied_in: dict[str, Relation]) -> Node:
    node = Node(source.unique_id, f"{source.source_name}.{source.name}", "source", set())
    node.event_time, node.loaded_at = source.config.get("event_time"), source.loaded_at_field
    settings: Iterable[dict[str, Any]] = [source.meta, source.config._extra, getattr(source.config, "meta", None) or {}]
    if catalogs and any("plugin" in setting for setting in settings):
        node.unsafe = "a dbt-duckdb plugin loads it anew for every model"
    elif catalogs and (
        any("external_location" in setting for setting in settings) or str(source.database).lower() not in catalogs
    ):
        # The files stay untouched: the source becomes a table of the sandbox, which a fault can change.
        node.origin = source.relation_name
        table = copied_in.setdefault(node.origin, Relation(catalog, f"dyetest_{source.source_name}", source.name))
        source.database, source.schema, source.identifier = table.database, table.schema, table.name
        source.quoting.database = source.quoting.schema = source.quoting.identifier = True
        source.relation_name = str(table)
        for setting in settings:
            setting.pop("external_location", None)
    node.relation = _relation(source, source.identifier.strip('"`'), catalogs)
    return node


def _freshness(source: Any, node: Node) -> Node | None:
    rule = source.freshness
    own_query = getattr(source, "loaded_at_query", None)
    if not rule or not (source.loaded_at_field or own_query):
        return None
    query = own_query or f"select max({source.loaded_at_field}) from {node.relation} where {rule.filter or 'true'}"
    warn_after, error_after = (_seconds(limit) for limit in (rule.warn_after, rule.error_after))
    test = Node(f"freshness.{node.id}", _rule_name(source), "test", {node.id})
    test.freshness = Freshness(query, warn_after, error_after, is_template=bool(own_query))
    return test


def _rule_name(source: Any) -> str:
    return f"source_freshness_{source.source_name}_{source.name}"


def _seconds(limit: Any) -> float | None:
    return limit.count * {"minute": 60, "hour": 3600, "day": 86400}[limit.period.value] if limit else None


def _make_names_unique(nodes: list[Node]) -> None:
    uses = Counter((node.kind == "test", node.name) for node in nodes)
    for node in nodes:
        if uses[node.kind == "test", node.name] > 1:
            node.name = node.id.split(".", 1)[1]


def _assign_owners(nodes: list[Node], manifest: Any, project_name: str) -> None:
    # dbt knows a group by its name alone, and a package may use the same name as the project.
    groups = sorted(manifest.groups.values(), key=lambda group: group.package_name == project_name)
    owners = {group.name: _owner(group) for group in groups}
    for node in nodes:
        if own := manifest.nodes.get(node.id):
            node.owner = owners.get(own.config.get("group") or own.group)


def _owner(group: Any) -> Owner:
    names = (group.config.meta or {}).get("can_read")
    names = [names] if isinstance(names, str) else names
    return Owner(group.name, frozenset(map(str, names)) if isinstance(names, list) else None)
