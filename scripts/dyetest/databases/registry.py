"""Which file speaks to the server of which dbt adapter."""

from pkgutil import resolve_name

from dyetest.common.sql import Connection
from dyetest.databases.server import Adapter, Server, Spend
from dyetest.databases.statements import dialect_of

# By name, since each needs a driver that may not be installed.
_SERVERS = {
    "bigquery": "bigquery:BigQuery",
    "databricks": "spark:Spark",
    "postgres": "postgres:Postgres",
    "snowflake": "snowflake:Snowflake",
    "spark": "spark:Spark",
    "trino": "trino:Trino",
}


def connect(name: str, local: Connection, adapter: Adapter, spend: Spend = None) -> Server:
    kind: type[Server] = resolve_name(f"dyetest.databases.{_SERVERS.get(name, 'server:Server')}")
    return kind(dialect_of(name), local, adapter, spend)
