"""Trino, where it differs from any other server."""

from dyetest.common.sql import QueryError
from dyetest.databases.server import Server


class Trino(Server):
    def drop_schema(self, name: str) -> None:
        """dbt sends a query for each relation in it, which only some connectors need."""
        try:
            self.fetch(f"drop schema if exists {self._relation(name)} cascade")
        except QueryError:
            super().drop_schema(name)

    def _hash(self, values: list[str]) -> str:
        return f"from_big_endian_64(xxhash64(to_utf8({self._joined(values)})))"

    def _as_number(self, hashed: str) -> str:
        return f"cast({hashed} as {self._wide_integer})"
