"""PostgreSQL, over a connection of its own. It copies rows in bulk, and can replay."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

import psycopg2

from dyetest.common.sql import Columns, Connection, QueryError, Relation, literal, quote
from dyetest.databases.link import Link, is_breakdown, unreachable
from dyetest.databases.server import Server
from dyetest.harness.backends.server.lease import Lease, PostgresLease, lock_key
from dyetest.harness.sandbox.schemas import WorkerId

_READ_BY_VIEW = """
    with relations as (
        select pg_class.oid, lower(nspname) as schema, lower(relname) as name
        from pg_class inner join pg_namespace on pg_namespace.oid = relnamespace
    )
    select reads.schema, reads.name
    from relations as views
    inner join pg_rewrite on ev_class = views.oid
    inner join pg_depend on objid = pg_rewrite.oid and refclassid = cast('pg_class' as regclass)
    inner join relations as reads on reads.oid = refobjid and reads.oid <> views.oid
    where views.schema = {} and views.name = {}
"""


class Postgres(Server):
    most_rows = 2_000_000
    can_replay = True

    def __init__(self, link: Link, worker_id: WorkerId, dialect: str, local: Connection) -> None:
        super().__init__(link, worker_id, dialect, local)
        self._connection = link.open()
        self._connection.commit()
        self._connection.autocommit = True
        self._connection.set_client_encoding("UTF8")
        self._type_names: dict[int, str] = {}
        self.fetch(
            f"set synchronous_commit = off; set jit = off; select pg_advisory_lock_shared({lock_key(worker_id.run)})"
        )
        with suppress(QueryError):  # Since PostgreSQL 14. A query then ends with its worker, and so does the lock.
            self.fetch("set client_connection_check_interval = 500")
        self._end_sessions(worker_id.application)

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        with self._cursor() as cursor:
            cursor.execute(sql)
            return [tuple(map(_whole, row)) for row in cursor.fetchall()] if cursor.description else []

    def answer(self, query: str) -> str:
        with self._cursor() as cursor:
            cursor.execute(query)
            return repr(cursor.description and ([tuple(column) for column in cursor.description], cursor.fetchall()))

    def columns(self, source: str) -> Columns:
        with self._cursor() as cursor:
            cursor.execute(f"select * from {source} limit 0")
            return {column.name: self._type_of(column) for column in cursor.description}

    def declared_types(self, relation: Relation) -> Columns:
        return self.columns(str(relation))

    def quote(self, name: str) -> str:
        return quote(name)

    def load(self, relation: Relation, types: Columns, texts: str) -> None:
        file = Path(tempfile.gettempdir()) / "upload.csv"
        self.local.execute(f"copy ({texts}) to {literal(file)} (header false, force_quote *)")
        self._create(relation, types)
        with self._cursor() as cursor, file.open("rb") as lines:
            cursor.copy_expert(f"copy {relation} from stdin (format csv)", lines, 1 << 20)

    def copy(self, table: str, new: Relation) -> None:
        self.fetch(f"create table {new} (like {table} including all); insert into {new} select * from {table}")

    def statements_to_load(self, rows: int) -> int:
        return 2

    def create_schema(self, name: str) -> None:
        self.fetch(f"create schema if not exists {name}")

    def claim(self) -> None:
        """The lock that the connection holds says it."""

    def lease(self) -> Lease:
        info = self._connection.info
        login = info.dsn_parameters | {"password": info.password or "", "application_name": "dyetest"}
        return PostgresLease(run=self.worker_id.run, login=login)

    @cached_property
    def _enums(self) -> set[str]:
        return {name for (name,) in self.fetch("select format_type(oid, null) from pg_type where typtype = 'e'")}

    def _seen_as(self, own: str) -> str:
        return "VARCHAR" if own in self._enums else super()._seen_as(own)

    def _read_by_view(self, name: tuple[str, ...]) -> set[tuple[str, ...]]:
        return set(self.fetch(_READ_BY_VIEW.format(*map(literal, name[-2:]))))

    def _is_alive(self, run: str, schemas: list[str]) -> bool:
        return not self.fetch(f"select pg_try_advisory_xact_lock({lock_key(run)})")[0][0]

    def _schemas(self) -> list[str]:
        return [name for (name,) in self.fetch("select nspname from pg_namespace")]

    def _remove(self, run: str, schemas: list[str]) -> None:
        self._end_sessions(f"dyetest_{run}_%")
        for schema in schemas:
            self.fetch(f"drop schema if exists {quote(schema)} cascade")

    def _end_sessions(self, pattern: str) -> None:
        """A query outlives the worker that sent it, and keeps its tables locked."""
        own = f"application_name like '{pattern}' and usename = session_user and pid <> pg_backend_pid()"
        with suppress(QueryError):
            self.fetch(f"select pg_terminate_backend(pid) from pg_stat_activity where {own}")

    def _save(self, select: str, file: Path) -> None:
        with self._cursor() as cursor, file.open("wb") as lines:
            cursor.copy_expert(f"copy ({select}) to stdout (format csv, force_quote *)", lines)

    def _of_any_width(self, number: str) -> str:
        return f"trim_scale(cast({number} as numeric))"

    def _digests(self, source: str, loose: list[str], exact: list[str]) -> tuple[int, int, int]:
        # The exact one takes in the order of the rows, since replay stops where it is unchanged.
        hashes = (
            f"hashtextextended(cast(row({', '.join(loose)}) as text), 0) as loose, "
            f"hashtextextended(cast(row({', '.join(exact)}) as text), row_number() over ()) as exact"
        )
        query = f"select count(*), sum(loose), sum(exact) from (select {hashes} from {source}) as dyetest_hashes"
        rows, one, other = (figure or 0 for figure in self.fetch(query)[0])
        return rows, one, other

    def _type_of(self, column: Any) -> str:
        if column.type_code not in self._type_names:
            self._type_names[column.type_code] = self.fetch(f"select format_type({column.type_code}, null)")[0][0]
        name = self._type_names[column.type_code]
        if name == "numeric" and column.precision is not None and column.precision <= 1000:
            return f"numeric({column.precision},{column.scale})"
        if name in ("character", "character varying", "bit") and column.internal_size > 0:
            return f"{name}({column.internal_size})"
        return "bpchar" if name == "character" else name

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        try:
            with self._connection.cursor() as cursor:
                yield cursor
        except psycopg2.Error as error:
            if self._connection.closed or is_breakdown(error):
                raise unreachable(error) from None
            raise QueryError(error) from None


def _whole(value: Any) -> Any:
    """A sum of integers is a numeric, which dbt too takes for a whole number."""
    return int(value) if isinstance(value, Decimal) and value.is_finite() and value == int(value) else value
