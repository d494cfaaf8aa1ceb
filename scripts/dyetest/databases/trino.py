"""Trino, where it differs from any other server."""

import json
from collections.abc import Sequence

from dyetest.common.sql import QueryError
from dyetest.databases.server import Server


class Trino(Server):
    _rows_in_one_insert = 10_000

    def drop_schema(self, name: str) -> None:
        """dbt sends a query for each relation in it, which only some connectors need."""
        try:
            self.fetch(f"drop schema if exists {self._relation(name)} cascade")
        except QueryError:
            super().drop_schema(name)

    def _row_to_send(self, forms: list[str], texts: Sequence[str | None]) -> str:
        # With JSON's escape for a quote, the text needs none of SQL's.
        return json.dumps(texts).replace("'", r"\u0027")

    def _table_of(self, forms: list[str], rows: str) -> str:
        """Trino plans every value of a VALUES list, which takes minutes for a large seed. JSON is one value."""
        values = ", ".join(form.format(f"texts[{number}]") for number, form in enumerate(forms, 1))
        return f"select {values} from unnest(cast(json_parse('[{rows}]') as array(array(varchar)))) as sent (texts)"

    def _hash(self, values: list[str]) -> str:
        return f"from_big_endian_64(xxhash64(to_utf8({self._joined(values)})))"

    def _as_number(self, hashed: str) -> str:
        return f"cast({hashed} as {self._wide_integer})"
