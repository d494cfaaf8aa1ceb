"""Any server that dbt has an adapter for, in SQL that is as plain as can be. The adapter knows how to log in."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from sqlglot import exp

from dyetest.common.errors import Disturbed, ServerError, gist, listed
from dyetest.common.sql import Columns, Connection, QueryError, Relation, cause_of
from dyetest.databases.base import Database, Row, with_sources
from dyetest.databases.disturbances import is_disturbance
from dyetest.databases.lease import Lease
from dyetest.databases.local_copy import read_texts
from dyetest.databases.scratch_names import WorkerId, by_run, is_leased
from dyetest.databases.statements import only_reads
from dyetest.databases.translation import from_duckdb
from dyetest.databases.types import local_type, server_type

_BYTES_IN_ONE_INSERT = 900_000
"""BigQuery, Snowflake and Trino refuse a statement of over a million."""
_GIVES_ROWS = ("select", "with", "describe", "show")
Adapter = Callable[[], Any]
"""dbt makes a new adapter for each build, so this gives the current one."""
Spend = Callable[[str], None] | None
"""It is told of each query that does not go through dbt."""


class Server(Database):
    sampled_above = most_rows = 100_000
    """`most_rows` is of a source that is copied into scratch, and of a result that is fetched."""
    can_replay = False
    session_settings = ""
    """What dbt's connections should set too. Known after `join`."""
    is_trusted = False
    """Whether to go on where the server won't say who can read a schema."""
    _position: str | None = None
    _rows_in_one_insert = 2500
    _wide_integer = "decimal(38, 0)"

    def __init__(self, dialect: str, local: Connection, adapter: Adapter, spend: Spend) -> None:
        super().__init__(dialect, local)
        self._adapter, self._spend = adapter, spend or (lambda sql: None)
        self._text_type, self._double = server_type("VARCHAR", dialect), server_type("DOUBLE", dialect)
        self._cascade = " cascade" if dialect in ("postgres", "redshift") else ""
        self._beneath: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
        self.private: set[str] = set()
        """The schemas that this connection has created and closed to other roles."""
        self.disturbances: list[str] = []
        """The errors that no data caused. Whoever caught one may have drawn a wrong conclusion."""

    def fetch(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        assert not parameters, "Adapters have no common way to bind them."
        with self._connected() as adapter:
            table = adapter.execute(sql, auto_begin=True, fetch=sql.lstrip().startswith(_GIVES_ROWS))[1]
            if adapter.connections.get_thread_connection().transaction_open:
                adapter.commit_if_has_connection()
        return [tuple(row) for row in table.rows]

    def columns(self, source: str) -> Columns:
        with self._connected() as adapter:
            columns = adapter.get_column_schema_from_query(f"select * from {source} where 1 = 0")
        # A Thrift server says INT_TYPE for INT.
        return {column.name: column.dtype.removesuffix("_TYPE") for column in columns}

    def declared_types(self, relation: Relation, seen: Columns) -> Columns:
        """As CREATE TABLE takes them. `seen` is from `columns`: a driver's own names, which may leave out the size."""
        with self._connected() as adapter:
            columns = adapter.get_columns_in_relation(self._relation(relation.schema, relation.name))
        declared = {column.name: column.data_type for column in columns}
        return {name: declared.get(name, own) for name, own in seen.items()}

    def time_zone(self) -> str:
        """Of this session. Raises QueryError where it can't be asked."""
        return str(self.fetch("select current_timezone()")[0][0])

    def version(self) -> str:
        return str(self.fetch("select version()")[0][0])

    def collations(self, relation: Relation) -> dict[str, str]:
        """The COLLATE clause of each column that does not have the database's."""
        return {}

    def has_row_security(self, relation: Relation) -> bool:
        """Whether a policy decides which of its rows this role sees."""
        return False

    def primary_key(self, relation: Relation) -> list[str]:
        """Only on a server where it decides whether a query is valid."""
        return []

    def add_primary_key(self, relation: Relation, columns: Sequence[str]) -> None:
        self.fetch(f"alter table {relation} add primary key ({', '.join(map(self.quote, columns))})")

    def grouped_by_key(self, selects: Sequence[str]) -> set[tuple[str, ...]]:
        """The schema and name, in lower case, of each clean table without whose primary key a query is invalid."""
        return set()

    def only_reads(self, sql: str) -> bool:
        return only_reads(sql, self.dialect)

    def translated(self, select: str, sources: Mapping[str, str]) -> str:
        marks = {name: f"dyetest_source_{at}" for at, name in enumerate(sources)}
        sql = from_duckdb(with_sources(select, marks), self.dialect)
        return with_sources(sql, {marks[name]: source for name, source in sources.items()})

    def quote(self, name: str) -> str:
        mark = self._adapter().quote("")[-1]
        return str(self._adapter().quote(name.replace(mark, mark * 2)))

    def relation(self, schema: str, name: str) -> Relation:
        relation = self._relation(schema, name)
        return Relation(relation.database or "", schema, name, str(relation))

    def append(self, table: str, columns: Sequence[str], select: str) -> None:
        types = self.columns(table)
        self._insert(
            table, {name: types[name] for name in columns}, f"select cast(columns(*) as varchar) from ({select})"
        )

    def load(self, relation: Relation, types: Columns, texts: str) -> None:
        """Creates a table from a local SELECT of its values as text."""
        self.fetch(f"create table {relation} ({', '.join(f'{self.quote(name)} {own}' for name, own in types.items())})")
        self._insert(str(relation), types, texts)

    def _insert(self, table: str, types: Columns, texts: str) -> None:
        forms = ["{}" if local_type(own) == "VARCHAR" else f"cast({{}} as {own})" for own in types.values()]
        rows = [self._row_to_send(forms, row) for row in self.local.execute(texts).fetchall()]
        widest = max((len(row.encode()) + 2 for row in rows), default=1)
        step = max(min(self._rows_in_one_insert, _BYTES_IN_ONE_INSERT // widest), 1)
        for start in range(0, len(rows), step):
            sent = self._table_of(forms, ", ".join(rows[start : start + step]))
            self.fetch(f"insert into {table} ({', '.join(map(self.quote, types))}) {sent}")

    def _row_to_send(self, forms: list[str], texts: Sequence[str | None]) -> str:
        """Each of `forms` turns a text into its column's type."""
        return f"({', '.join(form.format(self._literal(text)) for form, text in zip(forms, texts, strict=True))})"

    def _table_of(self, forms: list[str], rows: str) -> str:
        return f"values {rows}"

    def statements_to_load(self, rows: int) -> int:
        return 2 + rows // self._rows_in_one_insert

    def stored(self, select: str, name: str = "stored") -> str:
        table = self.relation(self.schema, f"dyetest_{name}")
        self.create_schema(self.schema)
        self.drop(table, "table")
        self.fetch(f"create table {table} as (\n{select})")
        return str(table)

    def at_hand(self, source: str, name: str) -> str:
        first = f"(select * from {source} limit {self.most_rows}) as dyetest_first"
        self.download(first, self.columns(source), f"temp.dyetest_{name}")
        return f"temp.dyetest_{name}"

    def download(self, source: str, types: Columns, table: str) -> None:
        """Copies the rows into a local table."""
        texts = ", ".join(f"{self._to_download(*column)} as c{n}" for n, column in enumerate(types.items()))
        file = Path(tempfile.gettempdir()) / "download.csv"
        # The first column keeps a row of one NULL from being an empty line.
        self._save(f"select 'r' as r, {texts} from {source}", file)
        read_texts(self.local, file, types, table)

    def copy(self, table: str, new: Relation) -> None:
        self.fetch(f"create table {new} as select * from {table}")

    def drop(self, relation: Relation, what: str) -> None:
        """`what` is a guess: a materialization may build anything."""
        kinds = dict.fromkeys([what, "table", "view", "materialized view"])
        # An adapter that dyetest does not know may bind views to their tables too.
        for cascade, kind in product(dict.fromkeys([self._cascade, " cascade"]), kinds):
            try:
                self.fetch(f"drop {kind} if exists {relation}{cascade}")
            except QueryError as error:
                refusal = error
            else:
                return
        raise refusal

    def schemas(self) -> list[str]:
        with self._connected() as adapter:
            return [str(name) for name in adapter.list_schemas(adapter.config.credentials.database)]

    def create_schema(self, name: str) -> None:
        """A new schema inherits grants. Raises ServerError unless they could be taken back while it is empty."""
        if name in self.private:
            return
        self._create_schema(name)
        readers: list[str] = []
        try:
            if readers := self._readers(name):
                self._shut_out(name, readers)
                readers = self._readers(name)
        except QueryError as error:
            if not (readers or self.is_trusted):
                raise ServerError(
                    f"dyetest can't check who could read its scratch schemas, so it copied no row. {cause_of(error)} "
                    "If nobody but you can read a new schema in this database, add --trust-adapter."
                ) from None
        if readers:
            raise ServerError(
                f"{listed(readers)} could read dyetest's scratch schemas, and that could not be revoked, so no row "
                "was copied. Give the target a database in which only its own role has rights to new schemas."
            )
        self.private.add(name)

    def _create_schema(self, name: str) -> None:
        with self._connected() as adapter:
            adapter.create_schema(self._relation(name))

    def _readers(self, schema: str) -> list[str]:
        """Who else has a grant on a schema. Nobody, on a server that has no grants for a new schema to inherit."""
        return []

    def _shut_out(self, schema: str, readers: list[str]) -> None:
        """Revokes their grants, where a schema's owner can."""

    def drop_schema(self, name: str) -> None:
        """`name` is as `schemas` gave it."""
        with self._connected() as adapter:
            adapter.drop_schema(self._relation(name).quote(schema=True))

    def beneath(self, name: Sequence[str]) -> set[tuple[str, ...]]:
        """The schema and name of all that a user's view reads, directly or not. Names are in lower case."""
        name = tuple(filter(None, name))
        if name not in self._beneath:
            self._beneath[name] = set()
            for read in self._read_by_view(name) if len(name) > 1 and name[-2] in self._user_schemas else ():
                self._beneath[name] |= {read[-2:], *self.beneath(read)}
        return self._beneath[name]

    def join(self, worker: WorkerId) -> None:
        """Says whose connection this is, before it works in scratch schemas."""
        self.worker, self.schema, self._lease = worker, f"{worker.prefix}0", ""

    def check_harmless(self) -> None:
        """Raises ServerError if scratch schemas would do harm on this server. It writes nothing."""

    def claim(self) -> None:
        """Tells other runs that this one lives. To be called before any schema is created, and then often."""
        if self._lease != self.worker.lease:
            self._lease = self.worker.lease
            self._create_schema(self._lease)

    def lease(self) -> Lease:
        return Lease()

    def remove_abandoned(self) -> None:
        for run, schemas in by_run(self.schemas()).items():
            # Another role's schemas are not ours to drop.
            with suppress(QueryError):
                if run != self.worker.run and not self._is_alive(run, schemas):
                    self._remove(run, schemas)

    def leave(self) -> None:
        self._remove(self.worker.run, by_run(self.schemas()).get(self.worker.run, []))

    def _is_alive(self, run: str, schemas: list[str]) -> bool:
        return is_leased(schemas)

    def _remove(self, run: str, schemas: list[str]) -> None:
        for schema in schemas:
            self.drop_schema(schema)

    def close(self) -> None:
        """Nothing, where the connection is dbt's."""

    def forbid_writes(self) -> None:
        """For the rest of this connection, where the server can enforce that."""

    @cached_property
    def _user_schemas(self) -> set[str]:
        return {name.lower() for name in self.schemas() if not by_run([name])}

    def _read_by_view(self, name: tuple[str, ...]) -> set[tuple[str, ...]]:
        """Nothing for a table, and where the server does not tell."""
        return set()

    def _to_download(self, name: str, own: str) -> str:
        return self.as_text(self._exact(name, own))

    def _save(self, select: str, file: Path) -> None:
        with file.open("w", encoding="utf-8", newline="") as lines:
            for row in self.fetch(select):
                fields = ("" if value is None else '"' + str(value).replace('"', '""') + '"' for value in row)
                lines.write(",".join(fields) + "\n")

    def _literal(self, value: str | None) -> str:
        if value is None:
            return "null"
        # sqlglot knows each dialect's escapes, but is slow for a whole table.
        return f"'{value}'" if value.replace("-", "").isalnum() else exp.Literal.string(value).sql(self.dialect)

    def seen_as(self, own: str) -> str:
        return local_type(own) or own

    def of_any_width(self, number: str, own: str, clean: str) -> str:
        exact = self.as_text(f"cast({number} as decimal(38, 18))")
        return f"case when {number} between -9e19 and 9e19 then {exact} else {self.as_text(number)} end"

    def _hash(self, values: list[str]) -> str:
        return exp.MD5(this=exp.column("dyetest_text")).sql(self.dialect).replace("dyetest_text", self._joined(values))

    def _joined(self, values: list[str]) -> str:
        return " || ".join(f"coalesce('<' || {self.as_text(value)} || '>', '-')" for value in values or ["0"])

    def _as_number(self, hashed: str) -> str:
        # No function reads a hexadecimal number on every database. The codes of its digits serve as well.
        digits = (f"cast(ascii(substring({hashed}, {at + 1}, 1)) as bigint) * {64**at}" for at in range(10))
        return f"cast({' + '.join(digits)} as {self._wide_integer})"

    def _relation(self, schema: str, name: str | None = None) -> Any:
        config = self._adapter().config
        return self._adapter().Relation.create(config.credentials.database, schema, name, quote_policy=config.quoting)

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
            raise self._refusal(error) from None

    def _refusal(self, error: Exception) -> QueryError:
        if is_disturbance(error):
            self.disturbances.append(gist(error))
        return QueryError(error)


def is_breakdown(error: BaseException) -> bool:
    """A lost connection, a full disk or a shutdown is no verdict on a fault."""
    if hasattr(error, "pgcode"):
        # psycopg2 has no code for an error that did not come from the server.
        code = error.pgcode or "08" * (type(error).__name__ in ("OperationalError", "InterfaceError", "DatabaseError"))
        return str(code).startswith(("08", "53100", "53300", "57P", "58"))
    return type(error).__name__ == "FailedToConnectError" or bool(error.__cause__ and is_breakdown(error.__cause__))


def unreachable(error: Exception) -> Disturbed:
    return Disturbed(f"Can't reach the server: {gist(error).rstrip('.')}. `dbt debug` checks the connection.")
