"""Spark, where it differs from any other server."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dyetest.common.sql import QueryError
from dyetest.databases.base import Row
from dyetest.databases.names import tables_read
from dyetest.databases.server import Server


class Spark(Server):
    def fetch(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        """From the cursor itself, since dbt would turn every number into a decimal."""
        with self._connected() as adapter:
            cursor = adapter.connections.add_query(sql, auto_begin=False)[1]
            return [tuple(row) for row in cursor.fetchall() or []] if cursor.description else []

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        # PySpark logs each error with its Java stack before it raises it.
        before = logging.root.manager.disable
        logging.disable(logging.ERROR)
        try:
            with super()._connected() as adapter:
                yield adapter
        finally:
            logging.disable(before)

    def _read_by_view(self, name: tuple[str, ...]) -> set[tuple[str, ...]]:
        try:
            described = self.fetch(f"describe table extended {'.'.join(map(self.quote, name))}")
        except QueryError:
            return set()
        facts = {fact: value for fact, value, _ in described}
        # A name without a schema means the schema that was in use when the view was made.
        home = facts.get("View Catalog and Namespace", "default").strip("[]").lower().split(".")[-1]
        names = tables_read(facts.get("View Text", ""), self.dialect)
        return {tuple(read) if len(read) > 1 else (home, *read) for read in names}

    def _literal(self, value: str | None) -> str:
        # Spark puts variables into any ${name}, even in a string.
        return super()._literal(value).replace("${", "$\\{")
