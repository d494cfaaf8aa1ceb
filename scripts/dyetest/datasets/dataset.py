"""An open dataset, wherever it came from."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import duckdb

from dyetest.common.errors import ConfigError, unknown
from dyetest.common.sql import Columns, cause_of, find_column
from dyetest.databases.base import Database
from dyetest.databases.statements import ONLY_READS, is_one_query
from dyetest.datasets.calendars import with_written_days
from dyetest.dbt.graph import Rule
from dyetest.dbt.macros import package
from dyetest.files.inference import ReadFile

EMPTY = '"NULL"'
"""The type of a file's column that has no values."""


@dataclass(frozen=True)
class CompiledTest:
    name: str
    rule: Rule
    sql: str


@dataclass
class Dataset:
    name: str
    db: Database
    relation: str
    compile_tests: Callable[[], list[CompiledTest]] = list
    file: ReadFile | None = None

    @property
    def macros(self) -> SimpleNamespace:
        return package(engine=self.db.dialect)

    @cached_property
    def columns(self) -> Columns:
        found = self.describe(f"select * from {self.relation}", "read the columns")
        return {name: kind for name, kind in found if name not in self._as_written.values()}

    @property
    def types(self) -> dict[str, str]:
        """In lower case, as the macros take them."""
        return {name.lower(): kind.lower() for name, kind in self.columns.items()}

    @property
    def _as_written(self) -> Mapping[str, str]:
        return self.file.as_written if self.file else {}

    def as_written(self, column: str) -> str:
        """For a result of `column`, SQL for its times as they stand in the file, whatever their offsets."""
        written = {self.quote(name): self.quote(other) for name, other in self._as_written.items()}
        return written.get(column, column)

    def quote(self, name: str) -> str:
        return self.db.quote(name)

    def column(self, name: str) -> str:
        """The column that a user named, bare or quoted, as SQL."""
        found = self.find(name)
        if found is None:
            raise ConfigError(f"{self.name}: {unknown('column', name, self.columns)}")
        return found

    def find(self, name: str) -> str | None:
        spellings = (name, name.strip(), self.macros.unquoted(name.strip()))
        return next((self.quote(found) for one in spellings if (found := find_column(self.columns, one))), None)

    def evaluable(self, sql: str, doing: str) -> str:
        """A user's SQL, with NULL for a blank text column that it uses as a number, and with days as written."""
        if self._as_written:
            local = [name for name, kind in self.types.items() if kind in ("date", "timestamp")]
            sql = with_written_days(sql, self._as_written, local)
        return str(self.macros.blanks_as_null(self.relation, sql, self.types, lambda query: self.query(query, doing)))

    def query(self, sql: str, doing: str) -> list[tuple[Any, ...]]:
        """Runs one SELECT. Part of it may be the user's own SQL, so `doing` says which part to look at."""
        with self._explained(sql, doing):
            return self.db.fetch(sql)

    def describe(self, sql: str, doing: str) -> list[tuple[str, str]]:
        with self._explained(sql, doing):
            columns = self.db.columns(f"(\n{sql}\n) as described")
        return [(name, _as_profiled(own, self.db.dialect)) for name, own in columns.items()]

    @contextmanager
    def _explained(self, sql: str, doing: str) -> Iterator[None]:
        if not (is_one_query(sql, self.db.dialect) and self.db.only_reads(sql)):
            raise ConfigError(f"Can't {doing} on {self.name}: {ONLY_READS}")
        try:
            yield
        except duckdb.Error as error:
            hints = self._type_hints(sql, cause_of(error)) if self.file and "Binder" in str(error) else []
            raise ConfigError(" ".join([f"Can't {doing} on {self.name}: {cause_of(error)}", *hints])) from None

    def _type_hints(self, sql: str, cause: str) -> Iterator[str]:
        """A file declares no types, so one that an error names may be a surprise."""
        for name, kind in self.db.columns(self.relation).items():
            if kind not in cause or not re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", sql):
                continue
            column = self.quote(name)
            if kind == EMPTY:
                yield f"The column {name} is empty, so it has no type. Give it one, as in cast({column} as date)."
            elif kind == "VARCHAR":
                odd = f"select {column} from {self.relation} order by try_cast({column} as double) is not null, 1"
                for (value,) in self.db.fetch(f"from ({odd}) where {column} is not null limit 1"):
                    yield f"The column {name} is text, because it has values such as '{value[:40]}'."


def _as_profiled(own: str, dialect: str) -> str:
    """Saved profiles hold types in this form."""
    if dialect == "postgres":
        return re.sub(r"\(.*\)", "", own).replace("bpchar", "character")
    return own if dialect == "duckdb" else own.lower()


def compute(sql: str) -> list[tuple[Any, ...]]:
    """For a query that reads no dataset."""
    with duckdb.connect() as db:
        return db.execute(sql).fetchall()
