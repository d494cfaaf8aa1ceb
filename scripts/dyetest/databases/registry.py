"""Which file speaks to the server of which dbt adapter."""

from pkgutil import resolve_name

from dyetest.common.sql import Connection
from dyetest.databases.server import Adapter, Server
from dyetest.databases.statements import dialect_of

# By name, since each needs a driver that may not be installed.
_SERVERS = {"postgres": "postgres:Postgres", "spark": "spark:Spark", "databricks": "spark:Spark"}


def connect(name: str, local: Connection, adapter: Adapter) -> Server:
    kind: type[Server] = resolve_name(f"dyetest.databases.{_SERVERS.get(name, 'server:Server')}")
    return kind(dialect_of(name), local, adapter)
