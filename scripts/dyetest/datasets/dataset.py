"""An open dataset, wherever it came from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import duckdb

from dyetest.errors import ConfigError, gist, unknown
from dyetest.project import Rule
from dyetest.sql import Columns, Connection, columns_of, find_column, quote


@dataclass(frozen=True)
class CompiledTest:
    name: str
    rule: Rule
    sql: str


@dataclass
class Dataset:
    name: str
    db: Connection
    relation: str
    compile_tests: Callable[[], list[CompiledTest]] = list

    @cached_property
    def columns(self) -> Columns:
        return columns_of(self.db, self.relation)

    def column(self, name: str) -> str:
        """The column that a user named, quoted."""
        found = find_column(self.columns, name.strip())
        if found is None:
            raise ConfigError(f"{self.name}: {unknown('column', name, self.columns)}")
        return quote(found)

    def query(self, sql: str, doing: str) -> list[tuple[Any, ...]]:
        """Runs one SELECT. Part of it may be the user's own SQL, so `doing` says which part to look at."""
        try:
            if [statement.type.name for statement in self.db.extract_statements(sql)] != ["SELECT"]:
                raise ConfigError(f"Can't {doing}: write one SQL expression, without a semicolon.")
            return self.db.execute(sql).fetchall()
        except duckdb.Error as error:
            raise ConfigError(f"Can't {doing} on {self.name}: {gist(error).split(' Candidate functions')[0]}") from None
