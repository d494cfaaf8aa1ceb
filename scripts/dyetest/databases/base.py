"""The database that an experiment runs in, as the engines need it."""

from collections.abc import Collection
from typing import Any, Protocol

import duckdb

from dyetest.common.sql import Columns, Connection, columns_of, parsed
from dyetest.databases import content
from dyetest.databases.content import Content


class Database(Protocol):
    """A query that fails raises duckdb.Error. A `source` is whatever may follow FROM."""

    local: Connection
    """The DuckDB that holds the clean inputs. Faults are made in it, and sample rows are compared."""
    most_rows: int
    """Of a relation that may be brought to `local`."""

    def fetch(self, sql: str) -> list[tuple[Any, ...]]: ...

    def answer(self, query: str) -> str:
        """All that a macro could learn from a query."""

    def columns(self, source: str) -> Columns:
        """With the database's own names for the types."""

    def only_reads(self, sql: str) -> bool: ...

    def measure(self, source: str, clean: Content | None = None, unstable: frozenset[str] = ...) -> Content: ...

    def digest(self, source: str, columns: Columns, names: Collection[str]) -> int | None:
        """Of some columns, as a reader would see them."""

    def stored(self, select: str) -> str:
        """Puts the rows into a table, which lasts until the next call."""

    def at_hand(self, source: str, name: str) -> str:
        """A source of the same rows in `local`. One that has to be fetched takes the name."""


class DuckDB:
    most_rows = 1 << 62

    def __init__(self, db: Connection) -> None:
        self.local = db

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        return self.local.execute(parsed(sql)).fetchall()

    def answer(self, query: str) -> str:
        result = self.local.execute(parsed(query))
        return repr((result.description, result.fetchall()))

    def columns(self, source: str) -> Columns:
        return columns_of(self.local, source)

    def only_reads(self, sql: str) -> bool:
        try:
            return all(statement.type.name == "SELECT" for statement in self.local.extract_statements(sql))
        except duckdb.Error:
            return True

    def measure(self, source: str, clean: Content | None = None, unstable: frozenset[str] = frozenset()) -> Content:
        return content.measure(self.local, source, clean, unstable)

    def digest(self, source: str, columns: Columns, names: Collection[str]) -> int | None:
        return content.digest(self.local, source, columns, names)

    def stored(self, select: str) -> str:
        self.local.execute(f"create or replace temp table dyetest_stored as (\n{select})")
        return "temp.dyetest_stored"

    def at_hand(self, source: str, name: str) -> str:
        return source


def any_writes(db: Database, compile_queries: list[str]) -> bool:
    return not all(db.only_reads(query) for query in compile_queries)
