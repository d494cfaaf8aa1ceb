"""A CSV file has no types: its reader guesses them anew from what the fault left in it."""

import re
import tempfile
from pathlib import Path

from dyetest.common.sql import Connection, literal
from dyetest.databases.duckdb import DuckDB
from dyetest.harness.faults.rows import Corruption
from dyetest.harness.model.baseline import Table

_FILE = r"'[^']*\.(csv|tsv)(\.gz)?'"
_LAYOUT_OPTION = r"\s*,\s*(header|delim|sep|auto_detect|union_by_name)\s*:?=\s*('[^']*'|\w+)"
_GUESSES_TYPES = re.compile(rf"{_FILE}|read_csv(_auto)?\(\s*'[^']*'({_LAYOUT_OPTION})*\s*\)", re.I)


def guesses_types(db: Connection, origin: str | None, source: str) -> bool:
    """Whether a source's reader guesses, and our own writing and reading gives the clean table back."""
    if not _GUESSES_TYPES.fullmatch(origin or ""):
        return False
    return DuckDB(db).measure(_through_a_file(db, f"select * from {source}")).is_exactly(DuckDB(db).measure(source))


def as_read_from_csv(db: Connection, table: Table, corruption: Corruption) -> Corruption:
    reread = _through_a_file(db, corruption.select)
    is_lost_in_the_file = DuckDB(db).measure(reread).is_exactly(DuckDB(db).measure(table.source))
    return Corruption(f"select * from {reread}", 0 if is_lost_in_the_file else corruption.rows)


def _through_a_file(db: Connection, select: str) -> str:
    file = literal(Path(tempfile.gettempdir()) / "input.csv")
    db.execute(f"copy (\n{select}\n) to {file} (header)")
    reader = f"read_csv({file}, header = true, delim = ',', quote = '\"', escape = '\"', sample_size = -1)"
    db.execute(f"create or replace temp table dyetest_reread as select * from {reader}")
    return "temp.dyetest_reread"
