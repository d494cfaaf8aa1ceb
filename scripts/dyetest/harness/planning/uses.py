"""What the project does with an input."""

import re
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from dyetest.common.column_names import last_part
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.reading import may_read_unnamed_columns, parsed

_JOIN_CONDITION = re.compile(r"\b(?:on|using)\b(.*?)(?=\b(?:join|where|group|select|order|union|qualify)\b|$)", re.S)
_MAY_TAKE_ALL = re.compile(r"union|except|intersect|distinct|columns|pivot|to_json|natural", re.I)
"""Parsing is slow, so SQL without one of these is passed over."""


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", text.lower()))


@dataclass(frozen=True)
class Use:
    models: tuple[str, ...] = ()
    """The SQL of those downstream."""
    tests: str = ""
    served: frozenset[str] = frozenset()
    """The columns of the served ones, in lower case."""
    rows: int | None = None
    """Of the whole input."""
    dialect: str = "duckdb"
    is_opaque: bool = False
    """Whether something reads it that is not SQL."""

    def names(self, column: str) -> bool:
        return words_of(column) <= self._words or column.lower() in self.served

    def reads(self, column: str) -> bool:
        return self.names(column) or words_of(column) <= words_of(self.tests) or self._takes_unnamed_columns

    def joins_on(self, column: str) -> bool:
        return last_part(column).lower() in self._joined

    def casts_to_a_number(self, column: str) -> bool:
        name = last_part(column).lower()
        queries = filter(None, (parsed(sql, self.dialect) for sql in self.models if name in sql.lower()))
        casts = (cast for query in queries for cast in query.find_all(exp.Cast))
        return any(cast.to.this in exp.DataType.NUMERIC_TYPES and name in words_of(cast.this.sql()) for cast in casts)

    @cached_property
    def _words(self) -> set[str]:
        return words_of(" ".join(self.models))

    @cached_property
    def _joined(self) -> set[str]:
        return words_of(" ".join(_JOIN_CONDITION.findall(" ".join(self.models).lower())))

    @cached_property
    def _takes_unnamed_columns(self) -> bool:
        hinted = filter(_MAY_TAKE_ALL.search, self.models)
        return self.is_opaque or any(may_read_unnamed_columns(sql, self.dialect) for sql in hinted)


def use_of(baseline: Baseline, name: str) -> Use:
    ids = baseline.scope.inputs[name].ids
    below = baseline.below(ids)
    models = [node.id for node in below if node.kind == "model"]
    served = baseline.scope.served & baseline.contents.keys() & {*models, *ids}
    tests = (
        node.freshness.query if node.freshness else baseline.run_of(node.id).sql
        for node in below
        if node.kind == "test"
    )
    return Use(
        tuple(baseline.first_runs.get(model, baseline.run_of(model)).sql for model in models)
        + tuple(baseline.run_of(model).sql for model in models if model in baseline.earlier),
        " ".join(tests),
        frozenset(column.lower() for model in served for column in baseline.contents[model].columns),
        baseline.rows_of(name),
        baseline.dialect,
        any(node.python or node.checker or node.kind == "source" or baseline.run_of(node.id).hooks for node in below),
    )
