"""A draft as an entry of `unit_tests`."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import sqlglot

from dyetest.common.errors import listed
from dyetest.common.sql import family, literal, plain
from dyetest.harness.suggest.units.drafts import Draft
from dyetest.harness.suggest.units.stage import Given, Row, Stage, Value
from dyetest.harness.suggest.yaml_edits import InOneLine, Lines

_LONGEST_NAME, _MOST_RULES, _FEW_COLUMNS = 60, 4, 2


@dataclass(frozen=True)
class Written:
    model: str
    """Its id."""
    name: str
    rules: list[str]
    body: dict[str, Any]
    mutants: list[str]
    is_broad: bool
    """Whether it checks all that the model works out."""

    def entry(self, name: str) -> dict[str, Any]:
        description = Lines("".join(f"{rule}\n" for rule in self.rules)) if self.rules[1:] else self.rules[0]
        return {"name": name, "description": description, **self.body}


def written(stage: Stage, draft: Draft) -> Written:
    # Almost any row shows a negation, so a test that fails on one does not state its rule for all that.
    telling = [mutant for mutant in draft.mutants if mutant.operator != "negate"] or draft.mutants
    by_line: dict[int, str] = {}
    for mutant in telling:
        by_line.setdefault(mutant.line, mutant.rule)
    rules = list(by_line.values())
    sentences = [f"{one[0].upper() + one[1:] if re.match('(a|the|rows|repeated) ', one) else one}." for one in rules]
    name = _name(stage, rules[0])
    if draft.worked_out[_FEW_COLUMNS:]:
        name = f"{stage.node.name.lower()}_calculates_its_columns"
        sentences[_MOST_RULES:] = []
        sentences.insert(0, f"{stage.node.name} calculates {listed(draft.worked_out, 10)} from ordinary rows.")
    body = {
        "model": stage.node.name,
        **({"overrides": {"macros": stage.overrides}} if stage.overrides else {}),
        "given": [
            _given(stage, given, sorted(rows, key=repr)) for given, rows in zip(stage.givens, draft.given, strict=True)
        ],
        "expect": {"rows": [InOneLine({name: _plain(value) for name, value in row.items()}) for row in draft.expected]},
    }
    return Written(
        stage.node.id,
        name,
        list(dict.fromkeys(sentences)),
        body,
        [mutant.name for mutant in draft.mutants],
        bool(draft.worked_out),
    )


def _name(stage: Stage, rule: str) -> str:
    """The rule, or if that is long, what it is about."""
    words = re.findall(r"\w+", rule.lower())
    if len("_".join(words)) > _LONGEST_NAME:
        columns = {name.lower() for given in stage.givens for name in given.columns} | {*map(str.lower, stage.columns)}
        column = next((word for word in words[1:] if word in columns and word != words[0]), "its_inputs")
        words = ["rows_are_chosen_by" if words[0] in ("a", "rows") else f"{words[0]}_depends_on", column]
    return re.sub(r"_+", "_", "_".join(words))


def _given(stage: Stage, given: Given, rows: list[Row]) -> dict[str, Any]:
    if not given.needs_sql:
        cells = [{name: _plain(value) for name, value in row.items() if value is not None} for row in rows]
        # dbt takes a row with no columns for no fixture.
        return {"input": given.name, "rows": [InOneLine(row or {next(iter(given.columns)): None}) for row in cells]}
    words = set() if given.name == "this" else set(re.findall(r"\w+", stage.sql.lower()))
    used = words.union(*({name.lower() for name in row} for row in rows))
    columns = {name: own for name, own in given.columns.items() if name.lower() in used} or given.columns
    values = [
        [f"{_typed(row.get(name), own)} as {plain(name)}" for name, own in columns.items()] for row in rows or [{}]
    ]
    lines = [f"select {', '.join(row)}" for row in values]
    sql = "\nunion all\n".join(lines) + " limit 0" * (not rows)
    dialect = stage.baseline.dialect
    sql = sql if dialect == "duckdb" else sqlglot.transpile(sql, "duckdb", dialect)[0]
    return {"input": given.name, "format": "sql", "rows": Lines(sql + "\n")}


def _typed(value: Value, own: str) -> str:
    text = "null" if value is None else literal(value) if isinstance(value, str) else str(_plain(value)).lower()
    return (
        text
        if value is not None and family(own) in ("integer", "text", "boolean")
        else f"cast({text} as {own.lower()})"
    )


def _plain(value: Value) -> Value:
    if isinstance(value, Decimal | float):
        return int(value) if abs(float(value)) < 1e15 and value == int(value) else float(value)
    return value.removesuffix(" 00:00:00") if isinstance(value, str) else value
