"""The tables that a query names."""

import re
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import traverse_scope

NAME_PART = r'(?:"[^"]+"|`[^`]+`|\w+)'
_MAYBE_A_TABLE = re.compile(
    rf"\b(?:from|join|describe)\s+((?:{NAME_PART}\s*\.\s*)*{NAME_PART})|,\s*((?:{NAME_PART}\.)+{NAME_PART})", re.I
)


def guessed_tables(sql: str) -> list[list[str]]:
    return [name_parts(match[1] or match[2]) for match in _MAYBE_A_TABLE.finditer(sql)]


def name_parts(name: str) -> list[str]:
    return [part.strip('"`').lower() for part in re.findall(NAME_PART, name)]


def tables_read(sql: str, dialect: str) -> list[list[str]]:
    try:
        statements = [statement for statement in sqlglot.parse(sql, dialect=dialect) if statement]
        scopes = [scope for statement in statements for scope in traverse_scope(statement)]
    except (SqlglotError, RecursionError):
        return [name for name in guessed_tables(sql) if len(name) > 1]
    tables = [source for scope in scopes for source in scope.sources.values() if isinstance(source, exp.Table)]
    return [[part.name.lower() for part in table.parts] for table in tables if table.name]


def everything_read(sql: str, dialect: str) -> list[list[str]] | None:
    """The tables, files and table functions that may bring rows. None if the SQL can't be parsed."""
    if (statements := _parsed(sql, dialect)) is None:
        return None
    own = [[cte.alias.lower()] for statement in statements for cte in statement.find_all(exp.CTE)]
    tables = (table for statement in statements for table in statement.find_all(exp.Table))
    names = (
        [part.name.lower() for part in table.parts]
        for table in tables
        if not isinstance(table.this, exp.GenerateSeries | exp.Unnest)
    )
    return [name for name in names if name not in own]


def uncommon_functions(sql: str, dialect: str) -> set[str]:
    """Those that sqlglot does not know, in lower case."""
    return {call.name.lower() for one in _parsed(sql, dialect) or [] for call in one.find_all(exp.Anonymous)}


@lru_cache(maxsize=8)
def _parsed(sql: str, dialect: str) -> list[exp.Expr] | None:
    try:
        statements = [statement for statement in sqlglot.parse(sql, dialect=dialect) if statement]
    except (SqlglotError, RecursionError):
        return None
    return None if any(isinstance(statement, exp.Command) for statement in statements) else statements
