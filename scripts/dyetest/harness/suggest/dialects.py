"""Proposals in a server's SQL. One that comes out wrong fails on clean data there, and so is never suggested."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import sqlglot
from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from dyetest.harness.suggest.proposals import Proposal

_OF_ITS_TABLE = (
    *("condition", "conditions", "expression", "period", "day", "by"),
    *("columns", "combination_of_columns", "column_list"),
)


def in_dialect(proposals: list[Proposal], dialect: str) -> list[Proposal]:
    translated = []
    for proposal in proposals:
        with suppress(SqlglotError):
            translated.append(rewritten(proposal, dialect))
    return translated


def rewritten(proposal: Proposal, dialect: str, names: dict[str, str] | None = None) -> Proposal:
    """`names` has a new name for each column of its table, by the old in lower case. A gap raises KeyError."""
    of_parent = ("field", "period", "day") if proposal.test == "keeps_up_with" else ("field",)
    arguments = {
        key: _translated(value, dialect, None if key in of_parent else names)
        if key in (*_OF_ITS_TABLE, "field")
        else value
        for key, value in proposal.arguments.items()
    }
    column = proposal.column and _translated(proposal.column_sql, dialect, names)
    return replace(proposal, arguments=arguments, column_on_server=column)


def _translated(sql: Any, dialect: str, names: dict[str, str] | None) -> Any:
    if isinstance(sql, list):
        return [_translated(item, dialect, names) for item in sql]
    tree = sqlglot.parse_one(sql, dialect="duckdb")
    for column in tree.find_all(exp.Column) if names is not None else []:
        column.set("this", exp.to_identifier((names or {})[column.name.lower()]))
    for name in tree.find_all(exp.Identifier):
        # DuckDB ignores case, and PostgreSQL does not.
        name.set("quoted", name.quoted or (dialect == "postgres" and name.name != name.name.lower()))
    return tree.sql(dialect, unsupported_level=ErrorLevel.RAISE, normalize_functions="lower")
