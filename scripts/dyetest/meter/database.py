"""The project's target, DuckDB or PostgreSQL, behind the few calls that the warehouse's commands need."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from dyetest.common.errors import ConfigError, DyetestError, gist
from dyetest.common.sql import Connection, literal, quote
from dyetest.meter.project import MeterProject

_OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False}
_POSTGRES_KEYS = ("host", "port", "user", "password", "dbname", "sslmode", "sslcert", "sslkey", "sslrootcert")
_WRITERS_LOCK = 0x647965


class DatabaseError(DyetestError):
    """The database refused a statement."""


@dataclass
class Database:
    engine: str
    """`duckdb` or `postgres`."""
    schema: str
    """The target's schema, unquoted."""
    local: Connection
    """Where files are read. On DuckDB it is the warehouse itself, so make only temporary tables in it."""
    _cursor: Any
    _error: type[Exception]

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        """Runs any statement. With parameters, each `?` stands for one."""
        if parameters and self.engine == "postgres":
            sql = sql.replace("%", "%%").replace("?", "%s")
        with self._explained():
            self._cursor.execute(sql, list(parameters) or None)
            return list(self._cursor.fetchall()) if self._cursor.description else []

    def records(self, sql: str, parameters: Sequence[object] = ()) -> list[dict[str, Any]]:
        rows = self.query(sql, parameters)
        names = [column[0] for column in self._cursor.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def columns(self, schema: str, table: str) -> dict[str, str]:
        """Name to type, in lower case. Empty if there is no such table."""
        found = self.query(
            "select column_name, lower(data_type) from information_schema.columns "
            "where table_catalog = current_database() and table_schema = ? and table_name = ? "
            "order by ordinal_position",
            [schema, table],
        )
        return dict(found)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and one at a time."""
        self.query("begin")
        try:
            if self.engine == "postgres":
                self.query(f"select pg_advisory_xact_lock({_WRITERS_LOCK})")
            yield
        except BaseException:
            with suppress(DatabaseError):
                self.query("rollback")
            raise
        self.query("commit")

    def append(self, table: str, columns: Sequence[str], select: str) -> None:
        """Adds the rows of a select that runs in `local`."""
        into = f"{table} ({', '.join(map(quote, columns))})"
        if self.engine == "duckdb":
            self.query(f"insert into {into} {select}")
            return
        with tempfile.TemporaryDirectory(prefix="dyetest-") as folder, self._explained():
            file = Path(folder) / "rows.csv"
            self.local.execute(f"copy ({select}) to {literal(file)} (header false, force_quote *)")
            with file.open("rb") as rows:
                self._cursor.copy_expert(f"copy {into} from stdin (format csv, encoding 'UTF8')", rows, 1 << 20)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (self._error, duckdb.Error) as error:
            raise DatabaseError(f"The database answered: {gist(error)}") from None


@contextmanager
def open_database(project: MeterProject, *, read_only: bool = False) -> Iterator[Database]:
    target = project.target
    if target.get("type") == "duckdb":
        with closing(_duckdb(project, read_only)) as local:
            yield Database("duckdb", str(target.get("schema") or "main"), local, local, duckdb.Error)
    elif target.get("type") == "postgres":
        with closing(_postgres(target, read_only)) as server, closing(duckdb.connect(config=_OFFLINE)) as local:
            yield Database("postgres", str(target.get("schema") or "public"), local, server.cursor(), server.Error)
    else:
        raise ConfigError(
            f"The target '{target['name']}' is {target.get('type')}, and this command works on DuckDB and PostgreSQL. "
            "Elsewhere the table landing.meter_readings is your team's to fill, and the results are yours to query."
        )


def _duckdb(project: MeterProject, read_only: bool) -> Connection:
    path = str(project.target.get("path") or ":memory:")
    if path.startswith((":memory:", "md:", "motherduck:", "ducklake:")) or "://" in path:
        raise ConfigError(f"The target '{project.target['name']}' is not a local DuckDB file. Give it a `path`.")
    file = project.options.project_dir / Path(path).expanduser()
    if read_only and not file.exists():
        raise ConfigError(f"There is no {file} yet. Run `dbt build` in {project.options.project_dir} first.")
    try:
        return duckdb.connect(file, read_only, _OFFLINE)
    except duckdb.Error as error:
        if any(sign in str(error) for sign in ("lock on file", "another process", "different configuration")):
            raise ConfigError(
                f"Another program has {file} open, and DuckDB allows one at a time. Nothing was changed. "
                "Close that program, or wait for its build to end, and try again."
            ) from None
        raise ConfigError(f"Can't open {file}: {gist(error)}") from None


def _postgres(target: dict[str, Any], read_only: bool) -> Any:
    try:
        import psycopg2
    except ImportError:
        raise ConfigError("PostgreSQL needs its driver: pip install 'dyetest[postgres]'.") from None
    given = {"password": target.get("pass"), "dbname": target.get("database")} | target
    arguments: dict[str, Any] = {key: str(given[key]) for key in _POSTGRES_KEYS if given.get(key) not in (None, "")}
    try:
        server = psycopg2.connect(connect_timeout=target.get("connect_timeout", 10), **arguments)
        server.autocommit = True
        if target.get("role"):
            server.cursor().execute(f"set role {quote(target['role'])}")
        if read_only:
            server.cursor().execute("set default_transaction_read_only = on")
    except psycopg2.Error as error:
        cause = gist(error).replace(arguments.get("password", "\0"), "*****")
        raise ConfigError(f"Can't connect to the target '{target['name']}': {cause}") from None
    return server
