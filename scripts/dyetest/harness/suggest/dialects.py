"""Proposals in a server's SQL. One that comes out wrong fails on clean data there, and so is never suggested."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import sqlglot
from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from dyetest.harness.suggest.proposals import Proposal

_HOLD_SQL = ("condition", "conditions", "metrics", "missing", "columns", "column_name", "period", "by", "field")


def in_dialect(proposals: list[Proposal], dialect: str) -> list[Proposal]:
    translated = []
    for proposal in proposals:
        with suppress(SqlglotError):
            arguments = {
                key: _translated(value, dialect) if key in _HOLD_SQL else value
                for key, value in proposal.arguments.items()
            }
            column = proposal.column and _translated(proposal.column_sql, dialect)
            translated.append(replace(proposal, arguments=arguments, column_on_server=column))
    return translated


def _translated(sql: Any, dialect: str) -> Any:
    if isinstance(sql, list):
        return [_translated(item, dialect) for item in sql]
    if not isinstance(sql, str):
        return sql
    tree = sqlglot.parse_one(sql, dialect="duckdb").transform(_in_common_terms)
    for name in tree.find_all(exp.Identifier):
        # DuckDB ignores case, and PostgreSQL does not.
        name.set("quoted", name.quoted or (dialect == "postgres" and name.name != name.name.lower()))
    return tree.sql(dialect, unsupported_level=ErrorLevel.RAISE, normalize_functions="lower")


def _in_common_terms(node: Any) -> Any:
    if isinstance(node, exp.RegexpFullMatch):
        return exp.RegexpLike(this=node.this, expression=exp.Literal.string(f"^({node.expression.name})$"))
    return node
