"""Telling whether a relation's content changed, in one scan."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache

import duckdb

from dyetest.common.errors import gist
from dyetest.common.sql import NUMBERS, Columns, Connection, as_text, columns_of, family, parsed, quote

_Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Content:
    rows: int | None
    """None for a view that raises an error when it is read."""
    columns: Columns
    digest: int | None
    """Of what a reader would notice: it ignores row order, unstable columns, float noise and a number's width."""
    exact: int | None
    """Of everything, row order too. Where this is unchanged, nothing below can change."""
    error: str | None = None

    def reads_like(self, other: "Content") -> bool:
        return (self.rows, self.digest, _shape(self.columns)) == (other.rows, other.digest, _shape(other.columns))

    def is_exactly(self, other: "Content") -> bool:
        same = (self.rows, self.exact) == (other.rows, other.exact)
        return self.rows is not None and same and list(self.columns.items()) == list(other.columns.items())


def measure(
    db: Connection, source: str, clean: Content | None = None, unstable: frozenset[str] = frozenset()
) -> Content:
    columns: Columns = {}
    try:
        columns = columns_of(db, source)
        query = _digests(source, tuple(columns.items()), tuple((clean.columns if clean else columns).items()), unstable)
        rows, loose, exact = db.execute(parsed(query)).fetchall()[0]
    except (duckdb.OutOfMemoryException, duckdb.FatalException):
        raise
    except duckdb.Error as error:
        return Content(None, columns, None, None, gist(error))
    return Content(rows, columns, loose, exact)


@lru_cache(maxsize=4096)
def _digests(source: str, own: _Pairs, clean: _Pairs, unstable: frozenset[str]) -> str:
    columns = dict(own)
    loose = _row_hash(columns, columns.keys() - unstable, dict(clean))
    exact = _row_hash(columns, columns, None)
    # Mostly the two are the same, and one pass over the values serves both.
    hashes = f"{loose} as dyetest_loose, {'dyetest_loose' if exact == loose else exact} as dyetest_exact"
    numbered = f"select {hashes}, row_number() over () as dyetest_position from {source}"
    return f"select count(*), sum(dyetest_loose), sum(hash(hash(dyetest_exact, dyetest_position))) from ({numbered})"


def digest(db: Connection, source: str, columns: Columns, names: Collection[str]) -> int | None:
    found: int | None = db.execute(f"select sum({_row_hash(columns, names, columns)}) from {source}").fetchall()[0][0]
    return found


def unstable_columns(columns: Columns, agree: Callable[[Collection[str]], bool]) -> frozenset[str]:
    """The columns to ignore so that two clean builds of a model, with the same number of rows, `agree`."""
    stable = [name for name in columns if agree([name])]
    if not agree(stable):
        # Such as a row number: the same values, given to other rows.
        lone = next((name for name in stable if agree(set(stable) - {name})), None)
        kept = [name for name in stable if name != lone] if lone else []
        for name in [] if lone else reversed(stable):
            kept += [name] if agree([*kept, name]) else []
        stable = kept
    return frozenset(columns.keys() - set(stable))


def _shape(columns: Columns) -> dict[str, str]:
    return {name.lower(): "number" if family(own) in NUMBERS else family(own) for name, own in columns.items()}


def _row_hash(columns: Columns, names: Collection[str], clean: Columns | None) -> str:
    """Without `clean`, the hash is of the values exactly as they are."""
    values = [
        _hashable(quote(name), columns[name])
        if clean is None
        else _comparable(quote(name), columns[name], clean.get(name))
        for name in sorted(names, key=str.lower)
    ]
    # A number that its clean type can't hold is a change, even where it rounds to the clean value.
    misfits = [
        f"try_cast(try_cast({quote(name)} as {clean[name]}) as {columns[name]}) is distinct from {quote(name)}"
        for name in names
        if clean and _is_widened(columns[name], clean.get(name, ""))
    ]
    mark = f" + cast({' or '.join(misfits)} as hugeint)" if misfits else ""
    # Hashed twice, because DuckDB combines columns too simply for a sum to notice values that changed rows.
    return f"hash(hash({', '.join(values) or '0'})){mark}"


def _comparable(value: str, own: str, clean: str | None) -> str:
    """A value that hashes the same whenever a reader would see the same."""
    clean = clean or own
    if family(own) in NUMBERS and family(clean) == "float":
        return without_noise(f"cast({value} as double)")
    if _is_widened(own, clean):
        return f"try_cast({value} as {clean})"
    return _hashable(value, own)


def without_noise(double: str) -> str:
    """Keeps 31 bits (Veltkamp's split), since the order of a float sum moves the last ones."""
    return f"{double} * 4194305 - ({double} * 4194305 - {double})"


def _is_widened(own: str, clean: str) -> bool:
    return own != clean and family(own) in NUMBERS and family(clean) in ("integer", "decimal")


def _hashable(value: str, own: str) -> str:
    return as_text(value) if family(own) == "other" or own.startswith("ENUM") else value
