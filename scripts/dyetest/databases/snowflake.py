"""Snowflake, where it differs from any other server."""

from dyetest.common.sql import Columns, family
from dyetest.databases.server import Server

_TIMES = {"TIMESTAMP": "YYYY-MM-DD HH24:MI:SS.FF6", "TIMESTAMP WITH TIME ZONE": "YYYY-MM-DD HH24:MI:SS.FF6TZH:TZM"}


class Snowflake(Server):
    def columns(self, source: str) -> Columns:
        """dbt would call every exact number FIXED, whole or not."""
        with self._connected() as adapter:
            connections = adapter.connections
            found = connections.add_select_query(f"select * from {source} where 1 = 0")[1].description
            types = {column: connections.data_type_code_to_name(column.type_code) for column in found}
        return {
            column.name: f"NUMBER({column.precision},{column.scale})" if own == "FIXED" else own
            for column, own in types.items()
        }

    def time_zone(self) -> str:
        return "".join(str(value) for _, value, *_ in self.fetch("show parameters like 'TIMEZONE'"))

    def version(self) -> str:
        return str(self.fetch("select current_version()")[0][0])

    def _create_schema(self, name: str) -> None:
        """Every table in it is then transient too, and is not kept or billed after it is dropped."""
        self.fetch(f"create transient schema if not exists {self._relation(name)} data_retention_time_in_days = 0")

    def _readers(self, schema: str) -> list[str]:
        """As REVOKE takes them. Future grants on tables give nothing without one on the schema."""
        grants = self.fetch(f"show grants on schema {self._relation(schema)}")
        ((own,),) = self.fetch("select current_role()")
        others = {(kind, name) for _, _, _, _, kind, name, *_ in grants} - {("ROLE", own)}
        return sorted(f"{kind.replace('_', ' ').lower()} {self.quote(name)}" for kind, name in others)

    def _shut_out(self, schema: str, readers: list[str]) -> None:
        for reader in readers:
            self.fetch(f"revoke all privileges on schema {self._relation(schema)} from {reader}")

    def _exact(self, name: str, own: str) -> str:
        """A cast to text would follow the session's format, which by default ends at milliseconds."""
        pattern = _TIMES.get(self.seen_as(own))
        return f"to_varchar({self.quote(name)}, '{pattern}')" if pattern else self.quote(name)

    def _to_download(self, name: str, own: str) -> str:
        """A cast to text would cut a float's digits."""
        return self.quote(name) if family(self.seen_as(own)) == "float" else super()._to_download(name, own)
