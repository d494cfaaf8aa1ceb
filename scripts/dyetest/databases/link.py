"""A connection to a server through dbt's adapter, which knows how to log in and how to spell names."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from dbt.adapters.contracts.connection import Connection, ConnectionState
from dbt.adapters.exceptions import FailedToConnectError

from dyetest.common.errors import ServerError, gist
from dyetest.common.sql import Columns, QueryError, Relation


class Link:
    def __init__(self, adapter: Callable[[], Any]) -> None:
        """dbt makes a new adapter for each build, so `adapter` gives the current one."""
        self._adapter = adapter

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        with self._connected() as adapter:
            table = adapter.execute(sql, auto_begin=True, fetch=sql.startswith(("select", "describe")))[1]
            if adapter.connections.get_thread_connection().transaction_open:
                adapter.commit_if_has_connection()
        return [tuple(row) for row in table.rows]

    def columns(self, select: str) -> Columns:
        with self._connected() as adapter:
            columns = adapter.get_column_schema_from_query(select)
        # A Thrift server says INT_TYPE for INT.
        return {column.name: column.dtype.removesuffix("_TYPE") for column in columns}

    def declared_types(self, relation: Relation) -> Columns:
        with self._connected() as adapter:
            columns = adapter.get_columns_in_relation(self._relation(relation.schema, relation.name))
        return {column.name: column.data_type for column in columns}

    def schemas(self) -> list[str]:
        with self._connected() as adapter:
            return [str(name) for name in adapter.list_schemas(adapter.config.credentials.database)]

    def create_schema(self, name: str) -> None:
        with self._connected() as adapter:
            adapter.create_schema(self._relation(name))

    def drop_schema(self, name: str) -> None:
        """`name` is as `schemas` gave it."""
        with self._connected() as adapter:
            adapter.drop_schema(self._relation(name).quote(schema=True))

    def relation(self, schema: str, name: str) -> Relation:
        relation = self._relation(schema, name)
        return Relation(relation.database or "", schema, name, str(relation))

    def quote(self, name: str) -> str:
        mark = self._adapter().quote("")[-1]
        return str(self._adapter().quote(name.replace(mark, mark * 2)))

    def open(self) -> Any:
        """A connection of the driver's own, which dbt will neither use nor close."""
        adapter = self._adapter()
        credentials = adapter.config.credentials
        connection = Connection(credentials.type, "dyetest", credentials, ConnectionState.INIT)
        try:
            return adapter.connections.open(connection).handle
        except FailedToConnectError as error:
            raise unreachable(error) from None

    def _relation(self, schema: str, name: str | None = None) -> Any:
        adapter = self._adapter()
        return adapter.Relation.create(
            adapter.config.credentials.database, schema, name, quote_policy=adapter.config.quoting
        )

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        adapter = self._adapter()
        adapter.acquire_connection("dyetest")
        try:
            yield adapter
        except Exception as error:  # Each driver has errors of its own, and dbt wraps only some.
            try:
                adapter.release_connection()
                with adapter.connection_named("dyetest"):
                    adapter.execute("select 1", fetch=True)
            except Exception:
                raise unreachable(error) from None
            raise QueryError(error) from None


def is_breakdown(error: BaseException) -> bool:
    """A lost connection, a full disk or a shutdown is no verdict on a fault."""
    if hasattr(error, "pgcode"):
        # psycopg2 has no code for an error that did not come from the server.
        code = error.pgcode or "08" * (type(error).__name__ in ("OperationalError", "InterfaceError", "DatabaseError"))
        return str(code).startswith(("08", "53100", "53300", "57P", "58"))
    return isinstance(error, FailedToConnectError) or bool(error.__cause__ and is_breakdown(error.__cause__))


def unreachable(error: Exception) -> ServerError:
    return ServerError(f"The server can't be used: {gist(error).rstrip('.')}. `dbt debug` checks the connection.")
