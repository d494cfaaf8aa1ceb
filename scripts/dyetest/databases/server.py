"""Any server that dbt has an adapter for, in SQL that is as plain as can be."""

import tempfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

from sqlglot import exp

from dyetest.common.errors import gist
from dyetest.common.sql import NUMBERS, Columns, Connection, QueryError, Relation, family
from dyetest.databases.content import Content, without_noise
from dyetest.databases.link import Link
from dyetest.databases.local_copy import read_texts
from dyetest.databases.types import local_type, server_type
from dyetest.harness.backends.server.lease import Lease
from dyetest.harness.sandbox.schema_guard import only_reads
from dyetest.harness.sandbox.schemas import WorkerId, by_run, is_leased

ROWS_IN_ONE_INSERT = 2500


class Server:
    most_rows = 100_000
    can_replay = False

    def __init__(self, link: Link, worker_id: WorkerId, dialect: str, local: Connection) -> None:
        self.link, self.worker_id, self.dialect, self.local = link, worker_id, dialect, local
        self._text_type = server_type("VARCHAR", dialect)
        self._cascade = " cascade" if dialect in ("postgres", "redshift") else ""
        self._lease = ""
        self._beneath: dict[tuple[str, ...], set[tuple[str, ...]]] = {}

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        return self.link.fetch(sql)

    def answer(self, query: str) -> str:
        return repr((self.columns(f"({query}) as dyetest_question"), self.fetch(query)))

    def columns(self, source: str) -> Columns:
        return self.link.columns(f"select * from {source} where 1 = 0")

    def only_reads(self, sql: str) -> bool:
        return only_reads(sql, self.dialect)

    def quote(self, name: str) -> str:
        return self.link.quote(name)

    def measure(self, source: str, clean: Content | None = None, unstable: frozenset[str] = frozenset()) -> Content:
        columns: Columns = {}
        try:
            types = self.columns(source)
            columns = {name: self._seen_as(own) for name, own in types.items()}
            loose = self._comparable(columns, columns.keys() - unstable, clean.columns if clean else columns)
            rows, digest, exact = self._digests(source, loose, [self.quote(name) for name in columns])
        except QueryError as error:
            return Content(None, columns, None, None, gist(error))
        return Content(rows, columns, digest, exact + crc32(repr(types).encode()))

    def digest(self, source: str, columns: Columns, names: Collection[str]) -> int | None:
        return self._digests(source, self._comparable(columns, names, columns), ["0"])[1]

    def stored(self, select: str) -> str:
        table = self.link.relation(f"{self.worker_id.prefix}0", "dyetest_stored")
        self.drop(table, "table")
        self.fetch(f"create table {table} as (\n{select})")
        return str(table)

    def at_hand(self, source: str, name: str) -> str:
        self.download(source, self.columns(source), f"temp.dyetest_{name}")
        return f"temp.dyetest_{name}"

    def declared_types(self, relation: Relation) -> Columns:
        """As CREATE TABLE takes them. A driver has names of its own, and may leave out the size."""
        declared = self.link.declared_types(relation)
        return {name: declared.get(name, own) for name, own in self.columns(str(relation)).items()}

    def download(self, source: str, types: Columns, table: str) -> None:
        """Copies up to `most_rows` rows into a local table."""
        texts = ", ".join(f"{self._as_text(self.quote(name))} as c{n}" for n, name in enumerate(types))
        file = Path(tempfile.gettempdir()) / "download.csv"
        # The first column keeps a row of one NULL from being an empty line.
        self._save(f"select 'r' as r, {texts} from {source} limit {self.most_rows}", file)
        read_texts(self.local, file, types, table)

    def load(self, relation: Relation, types: Columns, texts: str) -> None:
        """Creates a table from a local SELECT of its values as text."""
        self._create(relation, types)
        rows = self.local.execute(texts).fetchall()
        forms = ["{}" if local_type(own) == "VARCHAR" else f"cast({{}} as {own})" for own in types.values()]
        for start in range(0, len(rows), ROWS_IN_ONE_INSERT):
            tuples = (
                ", ".join(form.format(self._literal(value)) for form, value in zip(forms, row, strict=True))
                for row in rows[start : start + ROWS_IN_ONE_INSERT]
            )
            self.fetch(f"insert into {relation} values ({'), ('.join(tuples)})")

    def copy(self, table: str, new: Relation) -> None:
        self.fetch(f"create table {new} as select * from {table}")

    def statements_to_load(self, rows: int) -> int:
        return 2 + rows // ROWS_IN_ONE_INSERT

    def drop(self, relation: Relation, what: str) -> None:
        """`what` is a guess: a materialization may build anything."""
        for kind in dict.fromkeys([what, "table", "view", "materialized view"]):
            try:
                self.fetch(f"drop {kind} if exists {relation}{self._cascade}")
            except QueryError as error:
                refusal = error
            else:
                return
        raise refusal

    def beneath(self, name: Sequence[str]) -> set[tuple[str, ...]]:
        """The schema and name of all that a user's view reads, directly or not. Names are in lower case."""
        name = tuple(filter(None, name))
        if name not in self._beneath:
            self._beneath[name] = set()
            for read in self._read_by_view(name) if len(name) > 1 and name[-2] in self._user_schemas else ():
                self._beneath[name] |= {read[-2:], *self.beneath(read)}
        return self._beneath[name]

    def create_schema(self, name: str) -> None:
        self.link.create_schema(name)

    def claim(self) -> None:
        """Tells other runs that this one lives. To be called before any schema is created, and then often."""
        if self._lease != self.worker_id.lease:
            self._lease = self.worker_id.lease
            self.create_schema(self._lease)

    def lease(self) -> Lease:
        return Lease()

    def remove_abandoned(self) -> None:
        for run, schemas in by_run(self._schemas()).items():
            # Another role's schemas are not ours to drop.
            with suppress(QueryError):
                if run != self.worker_id.run and not self._is_alive(run, schemas):
                    self._remove(run, schemas)

    def leave(self) -> None:
        self._remove(self.worker_id.run, by_run(self._schemas()).get(self.worker_id.run, []))

    @cached_property
    def _user_schemas(self) -> set[str]:
        return {name.lower() for name in self._schemas() if not name.lower().startswith(self.worker_id.clean_prefix)}

    def _seen_as(self, own: str) -> str:
        """The type that tells whether a reader would notice a change."""
        return local_type(own) or own

    def _read_by_view(self, name: tuple[str, ...]) -> set[tuple[str, ...]]:
        """Nothing for a table, and where the server does not tell."""
        return set()

    def _is_alive(self, run: str, schemas: list[str]) -> bool:
        return is_leased(schemas)

    def _schemas(self) -> list[str]:
        return self.link.schemas()

    def _remove(self, run: str, schemas: list[str]) -> None:
        for schema in schemas:
            self.link.drop_schema(schema)

    def _create(self, relation: Relation, types: Columns) -> None:
        self.fetch(f"create table {relation} ({', '.join(f'{self.quote(name)} {own}' for name, own in types.items())})")

    def _save(self, select: str, file: Path) -> None:
        with file.open("w", encoding="utf-8", newline="") as lines:
            for row in self.fetch(select):
                fields = ("" if value is None else '"' + value.replace('"', '""') + '"' for value in row)
                lines.write(",".join(fields) + "\n")

    def _literal(self, value: str | None) -> str:
        if value is None:
            return "null"
        # sqlglot knows each dialect's escapes, but is slow for a whole table.
        return f"'{value}'" if value.replace("-", "").isalnum() else exp.Literal.string(value).sql(self.dialect)

    def _as_text(self, value: str) -> str:
        return f"cast({value} as {self._text_type})"

    def _comparable(self, columns: Columns, names: Collection[str], clean: Columns) -> list[str]:
        """Values whose text is the same whenever a reader would see the same."""
        values = []
        for name in sorted(names, key=str.lower):
            value, own = self.quote(name), columns[name]
            if family(own) in NUMBERS and family(clean.get(name, own)) == "float":
                value = without_noise(f"cast({value} as {server_type('DOUBLE', self.dialect)})") + " + 0"
            elif family(own) in NUMBERS:
                value = self._of_any_width(value)
            values.append(value)
        return values or ["0"]

    def _of_any_width(self, number: str) -> str:
        exact = self._as_text(f"cast({number} as decimal(38, 18))")
        return f"case when {number} between -9e19 and 9e19 then {exact} else {self._as_text(number)} end"

    def _digests(self, source: str, loose: list[str], exact: list[str]) -> tuple[int, int, int]:
        """The number of rows, and a sum over the rows for each list of values."""
        md5 = exp.MD5(this=exp.column("dyetest_text")).sql(self.dialect)
        hashes, sums = [], []
        for name, values in {"loose": loose, "exact": exact}.items():
            text = " || ".join(f"coalesce('<' || {self._as_text(value)} || '>', '-')" for value in values)
            hashes.append(f"{md5.replace('dyetest_text', text)} as dyetest_{name}")
            # No function reads a hexadecimal number on every database. The codes of its digits serve as well.
            codes = [f"cast(ascii(substr(dyetest_{name}, {at + 1}, 1)) as bigint)" for at in range(10)]
            digits = [f"{code} * {64 ** (at % 5)}" for at, code in enumerate(codes)]
            sums += [f"sum({' + '.join(half)})" for half in (digits[:5], digits[5:])]
        query = f"select count(*), {', '.join(sums)} from (select {', '.join(hashes)} from {source}) as dyetest_hashes"
        rows, *parts = (int(figure or 0) for figure in self.fetch(query)[0])
        return rows, parts[0] << 64 | parts[1], parts[2] << 64 | parts[3]
