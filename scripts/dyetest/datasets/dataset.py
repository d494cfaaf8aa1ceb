"""An open dataset, wherever it came from."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from dyetest.common.errors import ConfigError, unknown
from dyetest.common.sql import Columns, find_column, quote
from dyetest.datasets.engines import Engine, EngineError
from dyetest.dbt.graph import Rule
from dyetest.dbt.macros import package


@dataclass(frozen=True)
class CompiledTest:
    name: str
    rule: Rule
    sql: str


@dataclass
class Dataset:
    name: str
    engine: Engine
    relation: str
    compile_tests: Callable[[], list[CompiledTest]] = list

    @property
    def macros(self) -> SimpleNamespace:
        return package(engine=self.engine.dialect)

    @cached_property
    def columns(self) -> Columns:
        return dict(self.describe(f"select * from {self.relation}", "read the columns"))

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`" if self.engine.dialect == "spark" else quote(name)

    def column(self, name: str) -> str:
        """The column that a user named, quoted."""
        found = find_column(self.columns, name.strip())
        if found is None:
            raise ConfigError(f"{self.name}: {unknown('column', name, self.columns)}")
        return self.quote(found)

    def query(self, sql: str, doing: str) -> list[tuple[Any, ...]]:
        """Runs one SELECT. Part of it may be the user's own SQL, so `doing` says which part to look at."""
        with self._explained(doing):
            return self.engine.rows(sql)

    def describe(self, sql: str, doing: str) -> list[tuple[str, str]]:
        with self._explained(doing):
            return self.engine.columns(sql)

    @contextmanager
    def _explained(self, doing: str) -> Iterator[None]:
        try:
            yield
        except EngineError as error:
            raise ConfigError(f"Can't {doing} on {self.name}: {error}") from None
