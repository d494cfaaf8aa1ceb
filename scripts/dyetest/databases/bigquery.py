"""BigQuery, where it differs from any other server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dyetest.common.sql import Columns
from dyetest.databases.base import Row
from dyetest.databases.server import Server

# The API still has the names of legacy SQL.
_TYPES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}


class BigQuery(Server):
    _wide_integer = "numeric"

    def fetch(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        with self._connected() as adapter:
            return [tuple(row.values()) for row in adapter.connections.raw_execute(sql)[1]]

    def columns(self, source: str) -> Columns:
        """dbt would give each field of a struct as a column. `limit 0` reads no bytes."""
        with self._connected() as adapter:
            fields = adapter.connections.raw_execute(f"select * from {source} limit 0")[1].schema
        types = {field.name: (_TYPES.get(field.field_type, field.field_type), field.mode) for field in fields}
        return {name: f"ARRAY<{own}>" if mode == "REPEATED" else own for name, (own, mode) in types.items()}

    def time_zone(self) -> str:
        return "UTC"

    def version(self) -> str:
        return ""  # It has none.

    def quote(self, name: str) -> str:
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"

    def _readers(self, schema: str) -> list[str]:
        """A new dataset is open to the project's viewers, editors and owners."""
        with self._dataset(schema) as (_, dataset):
            return sorted(str(entry.entity_id) for entry in dataset.access_entries if not _is_its_creator(entry))

    def _shut_out(self, schema: str, readers: list[str]) -> None:
        with self._dataset(schema) as (client, dataset):
            dataset.access_entries = list(filter(_is_its_creator, dataset.access_entries))
            client.update_dataset(dataset, ["access_entries"])

    @contextmanager
    def _dataset(self, schema: str) -> Iterator[tuple[Any, Any]]:
        with self._connected() as adapter:
            client = adapter.connections.get_thread_connection().handle
            yield client, client.get_dataset(f"{adapter.config.credentials.database}.{schema}")

    def of_any_width(self, number: str, own: str, clean: str) -> str:
        exact = f"safe_cast({number} as numeric)"
        return f"case when {exact} = {number} then {self.as_text(exact)} else {self.as_text(number)} end"

    def _exact(self, name: str, own: str) -> str:
        is_nested = own.startswith(("ARRAY", "STRUCT", "JSON", "GEOGRAPHY", "BYTES"))
        return f"to_json_string({self.quote(name)})" if is_nested else self.quote(name)


def _is_its_creator(entry: Any) -> bool:
    return bool(entry.role == "OWNER" and entry.entity_type in ("userByEmail", "iamMember"))
