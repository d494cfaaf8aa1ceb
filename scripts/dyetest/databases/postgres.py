"""PostgreSQL, over a psycopg2 connection of its own. It copies rows in bulk, and can replay."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import psycopg2

from dyetest.common.errors import ConfigError, ServerError, gist
from dyetest.common.secrets import masked, secrets_of
from dyetest.common.sql import Columns, Connection, QueryError, Relation, literal, quote
from dyetest.databases import postgres_catalog as catalog
from dyetest.databases.base import Row
from dyetest.databases.disturbances import TRIES
from dyetest.databases.lease import NEVER_IDLE, Lease
from dyetest.databases.postgres_scratch import harmless
from dyetest.databases.scratch_names import WorkerId
from dyetest.databases.server import Adapter, Server, Spend, is_breakdown, unreachable
from dyetest.databases.types import local_type

_LOGIN_KEYS = ("host", "port", "user", "password", "dbname", "sslmode", "sslcert", "sslkey", "sslrootcert")
_WRITERS_LOCK = 0x647965
_END_WITH_CLIENT = "set client_connection_check_interval = 500; "
P = ParamSpec("P")
T = TypeVar("T")


def _patient(send: Callable[Concatenate["Postgres", P], T]) -> Callable[Concatenate["Postgres", P], T]:
    """A statement that was disturbed has changed nothing, so outside a transaction it can be sent again."""

    @wraps(send)
    def sent(server: "Postgres", /, *arguments: P.args, **named: P.kwargs) -> T:
        known = len(server.disturbances)
        for _ in range(TRIES - 1 if server._is_in_scratch else 0):
            try:
                return send(server, *arguments, **named)
            except QueryError:
                if not server.disturbances[known:] or server._connection.info.transaction_status:
                    raise
                del server.disturbances[known:]
        return send(server, *arguments, **named)

    return sent


class Postgres(Server):
    sampled_above, most_rows = 500_000, 2_000_000
    can_replay = True

    _position = "row_number() over ()"
    _is_in_scratch = False

    def __init__(self, dialect: str, local: Connection, adapter: Adapter, spend: Spend, connection: Any = None) -> None:
        super().__init__(dialect, local, adapter, spend)
        self._connection = connection or _opened_by(adapter())
        self._connection.commit()
        self._connection.autocommit = True
        self._connection.set_client_encoding("UTF8")
        self._type_names: dict[int, str] = {}
        with suppress(QueryError):
            self.fetch(NEVER_IDLE)

    def close(self) -> None:
        self._connection.close()

    def join(self, worker: WorkerId) -> None:
        super().join(worker)
        self._is_in_scratch = True
        self.fetch(
            f"set synchronous_commit = off; set jit = off; select pg_advisory_lock_shared({int(worker.run, 16)})"
        )
        with suppress(QueryError):  # Since PostgreSQL 14. A query then ends with its worker, and so does the lock.
            self.fetch(_END_WITH_CLIENT)
            self.session_settings = _END_WITH_CLIENT + NEVER_IDLE
        self._end_sessions(worker.application)

    def check_harmless(self) -> None:
        """An event trigger may make a table logged, or pass its DDL on to a replica. A trial is rolled back."""
        triggers = self.fetch("select evtname from pg_event_trigger where evtenabled in ('O', 'A') order by 1")
        if not triggers:
            return
        self.fetch("begin")
        try:
            self._create_schema(self.schema)
            self.fetch(f"create table {self.schema}.declared (n int); create table {self.schema}.selected as select 1")
            self.fetch(f"create view {self.schema}.shown as select 1; alter table {self.schema}.shown rename to seen")
            self.fetch(f"drop view {self.schema}.seen")
            table, publication = self.fetch(catalog.PUBLISHED_AND_WRITTEN)[0]
        finally:
            self.fetch("rollback")
        if table:
            raise ServerError(
                f"An event trigger ({', '.join(name for (name,) in triggers)}) would pass dyetest's scratch tables on "
                f"to the publication {publication}, through {table}. That could stop a replica, so nothing was "
                "written. Have the trigger skip dyetest's role, or use a copy of the database."
            )

    def forbid_writes(self) -> None:
        # A function in a SELECT can write too.
        self.fetch("set default_transaction_read_only = on")

    @_patient
    def fetch(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        sql = self.preamble + (harmless(sql) if self._is_in_scratch and sql.startswith("create") else sql)
        with self._cursor(sql) as cursor:
            cursor.execute(sql.replace("%", "%%").replace("?", "%s") if parameters else sql, list(parameters) or None)
            return list(cursor.fetchall()) if cursor.description else []

    @_patient
    def answer(self, query: str) -> str:
        with self._cursor() as cursor:
            cursor.execute(query)
            return repr(cursor.description and ([tuple(column) for column in cursor.description], cursor.fetchall()))

    @_patient
    def columns(self, source: str) -> Columns:
        with self._cursor() as cursor:
            cursor.execute(f"select * from {source} limit 0")
            return {column.name: self._type_of(column) for column in cursor.description}

    def declared_types(self, relation: Relation, seen: Columns) -> Columns:
        """The driver does not tell the size of a type such as `bit(3)` or `char(2)[]`."""
        if all(map(local_type, seen.values())):
            return seen
        sized: Columns = dict(self.fetch(catalog.SIZED_TYPES.format(literal(relation))))
        return {name: own if local_type(own) else sized.get(name, own) for name, own in seen.items()}

    def collations(self, relation: Relation) -> dict[str, str]:
        return dict(self.fetch(catalog.COLLATIONS.format(literal(relation))))

    def has_row_security(self, relation: Relation) -> bool:
        return bool(self.fetch(f"select row_security_active({literal(relation)})")[0][0])

    def primary_key(self, relation: Relation) -> list[str]:
        return [name for (name,) in self.fetch(catalog.PRIMARY_KEY.format(literal(relation)))]

    def grouped_by_key(self, selects: Sequence[str]) -> set[tuple[str, ...]]:
        if not selects or not self.fetch(catalog.ANY_PRIMARY_KEY.format(literal(self.worker.clean_prefix))):
            return set()
        return {table for select in selects for table in self._keys_needed_by(select)}

    def _keys_needed_by(self, select: str) -> set[tuple[str, ...]]:
        """PostgreSQL records that for a view. This one is never committed."""
        view = f"{self.worker.clean_prefix}0.dyetest_grouped"
        try:
            self.fetch(f"begin; create view {view} as select 1 from (\n{select}\n) as dyetest_query")
            return set(self.fetch(catalog.KEYS_OF_VIEW.format(literal(view))))
        except QueryError:
            return set()
        finally:
            self.fetch("rollback")

    def quote(self, name: str) -> str:
        return quote(name)

    @_patient
    def append(self, table: str, columns: Sequence[str], select: str) -> None:
        with tempfile.TemporaryDirectory(prefix="dyetest-") as folder, self._cursor() as cursor:
            file, names = Path(folder) / "rows.csv", ", ".join(map(quote, columns))
            self.local.execute(f"copy ({select}) to {literal(file)} (header false, force_quote *)")
            with file.open("rb") as lines:
                cursor.copy_expert(f"copy {table} ({names}) from stdin (format csv)", lines, 1 << 20)

    def _insert(self, table: str, types: Columns, texts: str) -> None:
        self.append(table, list(types), texts)

    def copy(self, table: str, new: Relation) -> None:
        self.fetch(f"create table {new} (like {table} including all); insert into {new} select * from {table}")

    def statements_to_load(self, rows: int) -> int:
        return 2

    def _create_schema(self, name: str) -> None:
        self.fetch(f"create schema if not exists {name}")

    def time_zone(self) -> str:
        return str(self.fetch("select current_setting('timezone')")[0][0])

    def _readers(self, schema: str) -> list[str]:
        return [name for (name,) in self.fetch(catalog.SCHEMA_GRANTEES.format(literal(schema)))]

    def _shut_out(self, schema: str, readers: list[str]) -> None:
        self.fetch(f"revoke all on schema {schema} from {', '.join(readers)} cascade")

    def claim(self) -> None:
        """The lock that the connection holds says it."""

    def lease(self) -> Lease:
        info = self._connection.info
        login = info.dsn_parameters | {"password": info.password or "", "application_name": "dyetest"}
        return Lease(lock=int(self.worker.run, 16), login=login)

    @cached_property
    def _enums(self) -> set[str]:
        return {name for (name,) in self.fetch("select format_type(oid, null) from pg_type where typtype = 'e'")}

    def seen_as(self, own: str) -> str:
        return "VARCHAR" if own in self._enums else super().seen_as(own)

    def _read_by_view(self, name: tuple[str, ...]) -> set[tuple[str, ...]]:
        return set(self.fetch(catalog.READ_BY_VIEW.format(*map(literal, name[-2:]))))

    def _is_alive(self, run: str, schemas: list[str]) -> bool:
        return not self.fetch(f"select pg_try_advisory_xact_lock({int(run, 16)})")[0][0]

    def schemas(self) -> list[str]:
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

    @_patient
    def _save(self, select: str, file: Path) -> None:
        with self._cursor() as cursor, file.open("wb") as lines:
            cursor.copy_expert(f"copy ({select}) to stdout (format csv, force_quote *)", lines)

    def of_any_width(self, number: str, own: str, clean: str) -> str:
        return f"trim_scale(cast({number} as numeric))"

    def _hash(self, values: list[str]) -> str:
        return f"hashtextextended(cast(row({', '.join(values)}) as text), 0)"

    def _as_number(self, hashed: str) -> str:
        return hashed

    def _wait_for_writers(self) -> None:
        self.fetch(f"select pg_advisory_xact_lock({_WRITERS_LOCK})")

    def _type_of(self, column: Any) -> str:
        if column.type_code not in self._type_names:
            self._type_names[column.type_code] = self.fetch(f"select format_type({column.type_code}, null)")[0][0]
        name = self._type_names[column.type_code]
        if name == "numeric" and column.precision is not None and column.precision <= 1000:
            # psycopg2 reads the 11 bits of a negative scale as if they had no sign.
            return f"numeric({column.precision},{column.scale - 2048 * (column.scale > 1000)})"
        if name in ("character", "character varying") and column.internal_size > 0:
            return f"{name}({column.internal_size})"
        return "bpchar" if name == "character" else name

    @contextmanager
    def _cursor(self, sql: str = "") -> Iterator[Any]:
        """For one query."""
        self._spend(sql)
        try:
            with self._connection.cursor() as cursor:
                yield cursor
        except psycopg2.Error as error:
            if self._connection.closed or is_breakdown(error):
                raise unreachable(error) from None
            raise self._refusal(error) from None


def _opened_by(adapter: Any) -> Any:
    """A connection of the driver's own, which dbt will neither use nor close."""
    from dbt.adapters.contracts.connection import Connection, ConnectionState
    from dbt.adapters.exceptions import FailedToConnectError

    credentials = adapter.config.credentials
    try:
        return adapter.connections.open(
            Connection(credentials.type, "dyetest", credentials, ConnectionState.INIT)
        ).handle
    except FailedToConnectError as error:
        raise unreachable(error) from None


def log_in(target: dict[str, Any], local: Connection) -> Postgres:
    """Without dbt, whose start takes longer than most loads. `target` is a rendered output of a profile."""
    given = {"password": target.get("pass"), "dbname": target.get("database")} | target
    login: dict[str, Any] = {key: str(given[key]) for key in _LOGIN_KEYS if given.get(key) not in (None, "")}
    try:
        connection = psycopg2.connect(connect_timeout=target.get("connect_timeout", 10), **login)
        if target.get("role"):
            # Unquoted, as dbt sends it, so that the same profile means the same role.
            connection.cursor().execute(f"set role {target['role']}")
    except psycopg2.Error as error:
        cause = masked(gist(error), secrets_of(target))
        raise ConfigError(f"Can't connect to the target '{target['name']}': {cause}") from None
    return Postgres("postgres", local, lambda: None, None, connection)
