"""Dependencies that dbt does not know of: tables named without ref(), stored failures, what views and hooks hide."""

import re
from collections.abc import Callable, Iterator

from dyetest.common.sql import Relation
from dyetest.databases.names import NAME_PART, guessed_tables, name_parts, tables_read
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline

_WRITES_TO = re.compile(
    rf"\b(?:into|update|table|view|delete\s+from|exists|copy)\s+(?=((?:{NAME_PART}\.)*{NAME_PART}))", re.I
)


def hidden_edges(baseline: Baseline) -> Iterator[tuple[str, str]]:
    project = baseline.project
    by_name: dict[str, list[tuple[Node, Relation]]] = {}
    for node in project.nodes.values():
        if relation := node.relation or (node.rule and node.rule.stores_in):
            by_name.setdefault(relation.name.lower(), []).append((node, relation))

    def nodes_called(name: list[str]) -> list[Node]:
        """The nodes whose relation a name of one, two or three parts may mean."""
        return [node for node, relation in by_name.get(name[-1], []) if _means(name, relation.key)]

    views = [definition for definition in baseline.definitions.values() if definition.is_view]
    own_views = {view.relation.name.lower(): view.sql for view in views if view.relation.name.lower() not in by_name}
    for node in project.in_order(baseline.scope.nodes):
        run, definition = baseline.run_of(node.id), baseline.definition(node)
        texts = [] if node.python else [run.sql, *run.compile_queries]
        if node.kind == "source" and definition and definition.is_view:
            texts.append(definition.sql)
        known = project.above([node.id]) | {node.id}
        unread_views = dict(own_views)
        while texts:
            text = texts.pop()
            guesses = guessed_tables(text)
            texts += [unread_views.pop(name[-1]) for name in guesses if name[-1] in unread_views]
            # Parsing is slow, so it only confirms what the pattern suspects.
            if any(found.id not in known for name in guesses for found in nodes_called(name)):
                for name in tables_read(text, baseline.dialect):
                    yield from ((found.id, node.id) for found in nodes_called(name) if found.id not in known)
        for match in _WRITES_TO.finditer("\n".join(run.hooks)):
            yield from ((node.id, found.id) for found in nodes_called(name_parts(match[1])) if found.kind == "source")


def bypassing_scratch(
    baseline: Baseline, beneath: Callable[[list[str]], set[tuple[str, ...]]]
) -> Iterator[tuple[Node, Node]]:
    """On a server: each node that names the user's own relation of another, or a view on it. No fault gets there."""
    project = baseline.project
    roots = baseline.ids_of(baseline.scope.inputs)
    named: dict[tuple[str, ...], Node] = {}
    for node in project.in_order(roots | project.below(roots)):
        if node.stands_for:
            named |= {node.stands_for.key[-2:]: node, node.stands_for.key[-1:]: node}

    def meant_by(name: list[str]) -> list[Node]:
        return [named[key] for key in sorted({tuple(name[-2:]), *beneath(name)}) if key in named]

    for node in project.in_order(baseline.scope.nodes):
        run = baseline.run_of(node.id)
        for text in [run.sql, *run.compile_queries]:
            if any(map(meant_by, guessed_tables(text))):
                yield from ((node, found) for name in tables_read(text, baseline.dialect) for found in meant_by(name))


def _means(name: list[str], key: tuple[str, str, str]) -> bool:
    database, schema, table = key
    in_main = [[table], [database, table]] if schema == "main" else []
    return name in [[database, schema, table], [schema, table], *in_main]
