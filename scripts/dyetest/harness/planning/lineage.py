"""Following a tested column back to the input column that it copies, so that existing tests tell us about inputs."""

from collections.abc import Iterator, Mapping
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, build_scope

from dyetest.common.sql import find_column
from dyetest.dbt.graph import Node, Rule
from dyetest.harness.changes.fields import name_of
from dyetest.harness.model.baseline import Baseline, Table

Origin = tuple[str, str]
"""An input's name and a column of it."""


class Lineage:
    def __init__(self, baseline: Baseline, longest_sql: int = 8_000, tables: Mapping[str, Table] | None = None) -> None:
        """`tables` has the inputs with their fields."""
        self._tables = tables or baseline.tables
        self._baseline, self._longest_sql = baseline, longest_sql
        self._inputs = {node: name for name, found in baseline.scope.inputs.items() for node in found.ids}
        self._by_relation = {node.relation.key: node for node in baseline.project.nodes.values() if node.relation}
        self._scopes: dict[str, Scope | None] = {}

    def keys(self) -> Iterator[tuple[str, list[str]]]:
        """An input and columns of it that some test holds to be unique."""
        for _, rule, subject in self._tests("unique", "unique_combination_of_columns", "unique_key"):
            names = rule.arguments.get("combination_of_columns") or rule.arguments.get("columns")
            origins = [self.origin(subject, name) for name in (names if isinstance(names, list) else [_column(rule)])]
            found = [origin for origin in origins if origin]
            if len(found) == len(origins) and len({name for name, _ in found}) == 1:
                yield found[0][0], [column for _, column in found]

    def listed(self) -> set[Origin]:
        """The columns that have an accepted_values test."""
        origins = (self.origin(subject, _column(rule)) for _, rule, subject in self._tests("accepted_values"))
        return {origin for origin in origins if origin}

    def references(self) -> Iterator[tuple[Origin, Origin]]:
        for test, rule, subject in self._tests("relationships"):
            parent = min(test.parents - {subject}, default=subject)
            child_end, parent_end = (
                self.origin(subject, _column(rule)),
                self.origin(parent, rule.arguments.get("field")),
            )
            if child_end and parent_end and child_end != parent_end:
                yield child_end, parent_end

    def copies_in(self, node: Node, name: str) -> dict[str, str]:
        """The columns of an input that a model passes on, each with its name there."""
        origins = {column: self.origin(node.id, column) for column in self._baseline.contents[node.id].columns}
        return {origin[1]: column for column, origin in reversed(origins.items()) if origin and origin[0] == name}

    def _tests(self, *generics: str) -> Iterator[tuple[Node, Rule, str]]:
        project = self._baseline.project
        for test in project.nodes.values():
            # A warning on an input is a hunch, and may be one of ours, which must not change the next plan.
            is_a_hunch = test.rule and test.rule.severity == "warn" and test.parents <= self._inputs.keys()
            if test.rule and test.rule.generic in generics and test.parents and not is_a_hunch:
                # dbt records no subject for a test on a source, but its `model` argument names it.
                model = str(test.rule.arguments.get("model"))
                named = [p for p in sorted(test.parents) if f"'{project.nodes[p].name.split('.')[-1]}')" in model]
                yield test, test.rule, test.rule.subject or (named or sorted(test.parents))[0]

    def origin(self, node_id: str, column: Any, inside: str = "") -> Origin | None:
        column = str(column).strip('"')
        if node_id in self._inputs:
            name = self._inputs[node_id]
            found = find_column(self._tables[name].columns, column + inside)
            return (name, found) if found else None
        scope = self.scope(node_id)
        step = _copied_from(scope, column.lower()) if scope else None
        parent = self._by_relation.get((step[0].catalog, step[0].db, step[0].name)) if step else None
        return self.origin(parent.id, step[1], step[2] + inside) if step and parent and parent.id != node_id else None

    def scope(self, node_id: str) -> Scope | None:
        if node_id not in self._scopes:
            self._scopes[node_id] = None
            sql = self._baseline.run_of(node_id).sql
            schema: dict[str, Any] = {}
            for parent in self._baseline.project.in_order(self._baseline.project.above([node_id])):
                if parent.relation and parent.id in self._baseline.contents:
                    database, folder, table = parent.relation.key
                    columns = {name.lower(): "unknown" for name in self._baseline.contents[parent.id].columns}
                    (schema.setdefault(database, {}) if database else schema).setdefault(folder, {})[table] = columns
            if 0 < len(sql) <= self._longest_sql:
                try:
                    tree = sqlglot.parse_one(sql, dialect=self._baseline.dialect)
                    self._scopes[node_id] = build_scope(
                        qualify(tree, schema=schema, dialect="duckdb", validate_qualify_columns=False)
                    )
                except (SqlglotError, RecursionError):
                    pass  # Lineage only adds hints. The data still tells most of it.
        return self._scopes[node_id]


def _column(rule: Rule) -> Any:
    return rule.arguments.get("column_name")


def _copied_from(scope: Scope, name: str, inside: str = "") -> tuple[exp.Table, str, str] | None:
    """The table, its column, and the path within that."""
    if not isinstance(scope.expression, exp.Select):
        return None
    value = next((select.unalias() for select in scope.expression.selects if select.alias_or_name == name), None)
    while isinstance(value, exp.Cast | exp.Paren | exp.Dot | exp.JSONExtract | exp.JSONExtractScalar):
        if isinstance(value, exp.Dot):
            inside = f".{value.name}{inside}"
        elif value.expression:
            steps = (part.this for part in value.expression.expressions if not isinstance(part, exp.JSONPathRoot))
            inside = name_of("", tuple(step if isinstance(step, int) else str(step) for step in steps)) + inside
        value = value.this
    if not isinstance(value, exp.Column):
        return None
    source = scope.sources.get(value.table)
    if isinstance(source, Scope):
        return _copied_from(source, value.name, inside)
    return (source, value.name, inside) if isinstance(source, exp.Table) else None
