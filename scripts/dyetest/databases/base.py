"""The one interface to a database. Each database's file says only where it differs."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from zlib import crc32

import duckdb

from dyetest.common.errors import gist
from dyetest.common.sql import NUMBERS, Columns, Connection, family, quote
from dyetest.databases.content import Content, without_noise

Row = tuple[Any, ...]
LOTS = 999_999_937
"""A prime, so that any hash gives even lots."""
Surplus = dict[object, int]
"""A row's hash, and how many more of it one source has than another."""


def with_sources(sql: str, sources: Mapping[str, str]) -> str:
    names = "|".join(map(re.escape, sources))
    return re.sub(rf"(?:{names})(?!\w)", lambda found: sources[found[0]], sql) if sources else sql


class Database(ABC):
    """A query that fails raises duckdb.Error. A `source` is whatever may follow FROM."""

    dialect: str
    """sqlglot's name for its SQL."""
    local: Connection
    """The DuckDB on this machine in which files are read and faults are made. On DuckDB it is the database itself."""
    schema = ""
    """Where it keeps tables of its own."""
    sampled_above = 500_000
    """The most rows of an input that `--sample auto` leaves whole. A larger one is cut down to a tenth of this."""
    most_rows = 2**63
    """Of a user's table that is copied into scratch."""
    preamble = ""
    """Runs before each statement of `fetch`, on the databases that can seed their random numbers."""
    _double, _text_type = "double", "varchar"
    _position: str | None = "row_number() over ()"

    def __init__(self, dialect: str, local: Connection) -> None:
        self.dialect, self.local = dialect, local
        self._digest_queries: dict[object, str] = {}

    @abstractmethod
    def fetch(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        """Runs any statement. With parameters, each `?` stands for one."""

    @abstractmethod
    def columns(self, source: str) -> Columns:
        """With the database's own names for the types."""

    @abstractmethod
    def append(self, table: str, columns: Sequence[str], select: str) -> None:
        """Adds the rows of a SELECT that runs in `local`."""

    @abstractmethod
    def stored(self, select: str, name: str = "stored") -> str:
        """Puts the rows into a table, which lasts until the next call with this name."""

    @abstractmethod
    def at_hand(self, source: str, name: str) -> str:
        """A source of the same rows in `local`. One that has to be fetched takes the name."""

    def quote(self, name: str) -> str:
        return quote(name)

    @abstractmethod
    def only_reads(self, sql: str) -> bool: ...

    @abstractmethod
    def translated(self, select: str, sources: Mapping[str, str]) -> str:
        """One SELECT of DuckDB's in this database's SQL, with each of these names replaced by a source here."""

    def answer(self, query: str) -> str:
        """All that a macro could learn from a query."""
        return repr((self.columns(f"({query}) as dyetest_query"), self.fetch(query)))

    def table_columns(self, schema: str, table: str) -> Columns:
        """Name to type, in lower case. Empty if there is no such table."""
        found = self.fetch(
            "select column_name, lower(data_type) from information_schema.columns "
            "where table_catalog = current_database() and table_schema = ? and table_name = ? "
            "order by ordinal_position",
            [schema, table],
        )
        return dict(found)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and one writer at a time."""
        self.fetch("begin")
        try:
            self._wait_for_writers()
            yield
        except BaseException:
            with suppress(duckdb.Error):
                self.fetch("rollback")
            raise
        self.fetch("commit")

    def measure(self, source: str, clean: Content | None = None, ignored: frozenset[str] = frozenset()) -> Content:
        """The digest of a relation, in one scan. It can be compared with `clean`, which has the same `ignored`."""
        columns: Columns = {}
        try:
            types = self.columns(source)
            columns = {name: self.seen_as(own) for name, own in types.items()}
            like = clean.columns if clean else columns
            key = source, tuple(columns.items()), tuple(like.items()), ignored
            if key not in self._digest_queries:
                self._digest_queries[key] = self._digest_query(source, columns, like, ignored)
            rows, digest, exact = (int(figure or 0) for figure in self.fetch(self._digest_queries[key])[0])
        except (duckdb.OutOfMemoryException, duckdb.FatalException):
            raise
        except duckdb.Error as error:
            return Content(None, columns, None, None, gist(error))
        return Content(rows, columns, digest, exact + crc32(repr(types).encode()), own_types=types)

    def row_difference(self, one: str, other: str, clean: Columns, names: Collection[str], most: int) -> Surplus | None:
        """By these columns, the rows that one source has more often than the other. None if there are over `most`."""
        sides = []
        for source, weight in ((one, 1), (other, -1)):
            columns = {name: self.seen_as(own) for name, own in self.columns(source).items()}
            sides.append(f"select {self.row_hash(columns, names, clean)} as hashed, {weight} as weight from {source}")
        both = f"({' union all '.join(sides)}) as dyetest_rows"
        found = self.fetch(
            f"select hashed, sum(weight) from {both} group by hashed having sum(weight) <> 0 limit {most + 1}"
        )
        return {hashed: int(surplus) for hashed, surplus in found} if len(found) <= most else None

    def weighted(self, before: str, after: str) -> str:
        """Of two SELECTs of `row_key` and `hashed`, the rows with a `weight` of -1 or 1. Equal pairs may be missing."""
        sides = ((before, -1), (after, 1))
        return " union all ".join(
            f"select row_key, hashed, {sign} as weight from ({one}) as sided" for one, sign in sides
        )

    def totals(self, source: str, columns: Columns) -> dict[str, tuple[int, float | None]]:
        """For each column, how many rows have a value, and for a number the sum."""
        figures = [
            f"count({self.quote(name)}), "
            + (f"sum({self.as_double(self.quote(name))})" if family(own) in NUMBERS else "max(0)")
            for name, own in columns.items()
        ]
        found = self.fetch(f"select {', '.join(figures)} from {source}")[0]
        return {
            name: (int(found[2 * at]), float(found[2 * at + 1] or 0) if family(own) in NUMBERS else None)
            for at, (name, own) in enumerate(columns.items())
        }

    def as_double(self, value: str) -> str:
        return f"cast({value} as {self._double})"

    def as_text(self, value: str) -> str:
        return f"cast({value} as {self._text_type})"

    def month_of(self, time: str) -> str:
        """A value that starts with YYYY-MM when Python prints it."""
        return f"substring({self.as_text(time)}, 1, 7)"

    def hash_of(self, values: list[str]) -> str:
        """Equal for equal values of equal types, NULL too, so that rows can be joined on it."""
        return self._hash(values)

    def lot_of(self, values: list[str]) -> str:
        """A number below LOTS. It is the same for values that read the same, whatever their types."""
        hashed = self._as_number(self._hash([self.as_text(value) for value in values]))
        return f"cast(abs(mod({hashed}, {LOTS})) as bigint)"

    def row_hash(self, columns: Columns, names: Collection[str], clean: Columns) -> str:
        """Of these columns' values, and the same whenever a reader would see the same as in the `clean` types."""
        ordered = sorted(names, key=str.lower)
        return self._hash([self.comparable(name, columns[name], clean.get(name, columns[name])) for name in ordered])

    def comparable(self, name: str, own: str, clean: str) -> str:
        if family(own) in NUMBERS and family(clean) == "float":
            return without_noise(self.as_double(self.quote(name)))
        return self.of_any_width(self.quote(name), own, clean) if family(own) in NUMBERS else self._exact(name, own)

    def _digest_query(self, source: str, columns: Columns, clean: Columns, ignored: frozenset[str]) -> str:
        loose = self.row_hash(columns, columns.keys() - ignored, clean)
        exact = self._hash([self._exact(name, columns[name]) for name in sorted(columns, key=str.lower)])
        # The exact digest takes in the order of the rows, since replay stops where it is unchanged.
        placed = self._hash([exact, self._position]) if self._position else exact
        sums = f"sum({self._as_number('dyetest_loose')}), sum({self._as_number('dyetest_exact')})"
        hashes = f"select {loose} as dyetest_loose, {placed} as dyetest_exact from {source}"
        return f"select count(*), {sums} from ({hashes}) as dyetest_hashes"

    @abstractmethod
    def _hash(self, values: list[str]) -> str: ...

    @abstractmethod
    def of_any_width(self, number: str, own: str, clean: str) -> str:
        """A number that hashes the same in a wider type."""

    def _as_number(self, hashed: str) -> str:
        return hashed

    def _exact(self, name: str, own: str) -> str:
        return self.quote(name)

    def seen_as(self, own: str) -> str:
        """The DuckDB type that tells whether a reader would notice a change."""
        return own

    def _wait_for_writers(self) -> None:  # noqa: B027
        """Nothing, where a second writer can't connect."""
