"""What an operation needs of the engine that holds its dataset."""

from typing import Any, Protocol

import duckdb

from dyetest.common.errors import gist
from dyetest.common.sql import Connection, columns_of

SERVERS = ("postgres", "spark")
"""The adapters besides DuckDB for which the macros are written."""


class EngineError(Exception):
    """The engine's complaint, on one line."""


class Engine(Protocol):
    dialect: str

    def rows(self, sql: str) -> list[tuple[Any, ...]]: ...

    def columns(self, sql: str) -> list[tuple[str, str]]:
        """The names and types of a query's result, without running it."""


class DuckDB:
    dialect = "duckdb"

    def __init__(self, db: Connection) -> None:
        self._db = db

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        try:
            self._check(sql)
            return self._db.execute(sql).fetchall()
        except duckdb.Error as error:
            raise EngineError(gist(error).split(" Candidate functions")[0]) from None

    def columns(self, sql: str) -> list[tuple[str, str]]:
        try:
            self._check(sql)
            return list(columns_of(self._db, f"({sql}\n)").items())
        except duckdb.Error as error:
            raise EngineError(gist(error).split(" Candidate functions")[0]) from None

    def _check(self, sql: str) -> None:
        if [statement.type.name for statement in self._db.extract_statements(sql)] != ["SELECT"]:
            raise EngineError("write one SQL expression, without a semicolon.")


def compute(sql: str) -> list[tuple[Any, ...]]:
    """For a query that reads no dataset."""
    with duckdb.connect() as db:
        return db.execute(sql).fetchall()
