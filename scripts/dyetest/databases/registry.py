"""Which file speaks to the server of which dbt adapter."""

from pkgutil import resolve_name

from dyetest.common.sql import Connection
from dyetest.databases.server import Adapter, Server, Spend
from dyetest.databases.statements import dialect_of

# By name, since each needs a driver that may not be installed.
SERVERS = {
    "bigquery": "bigquery:BigQuery",
    "databricks": "databricks:Databricks",
    "postgres": "postgres:Postgres",
    "redshift": "redshift:Redshift",
    "snowflake": "snowflake:Snowflake",
    "spark": "spark:Spark",
    "trino": "trino:Trino",
}
"""An adapter is added only after its source was read for what it does outside SQL. docs/adapters.md has the result."""


def connect(name: str, local: Connection, adapter: Adapter, spend: Spend = None) -> Server:
    kind: type[Server] = resolve_name(f"dyetest.databases.{SERVERS.get(name, 'server:Server')}")
    return kind(dialect_of(name), local, adapter, spend)
