"""A CSV source has no types: the user's reader guesses them anew from what the fault left in the file."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

import duckdb

from dyetest.common.sql import Connection, as_text, columns_of, family, literal, quote
from dyetest.databases.duckdb import DuckDB
from dyetest.harness.model.baseline import Table
from dyetest.harness.model.loaders import CsvReader

REREAD = "temp.dyetest_reread"

_TEXT = r"'(?:[^']|'')*'"
_FILE = re.compile(r"(?P<path>'[^']*\.(csv|tsv)(\.gz|\.zst)?')(?P<options>)", re.I)
_CALL = re.compile(
    rf"read_csv(_auto)?\s*\(\s*(?P<list>\[\s*)?(?P<path>{_TEXT})(?(list)[^\]]*\])(?P<options>\s*(,.*)?)\)", re.I | re.S
)
_COMPRESSION = re.compile(rf",\s*compression\s*:?=\s*({_TEXT}|\w+)", re.I)


def edited_file() -> Path:
    """Each worker has a temporary folder of its own."""
    return Path(tempfile.gettempdir()) / "input.csv"


def with_csv_reader(db: Connection, origin: str, table: Table, clean: str) -> Table:
    """The table as it is, unless it is read from CSV, and writing and reading it again gives the same table."""
    if not (call := _FILE.fullmatch(origin.strip()) or _CALL.fullmatch(origin.strip())):
        return table
    try:
        reader = _reader(db, call["path"], call["options"])
        reread = DuckDB(db).measure(as_read(db, reader, f"select * from {clean}"))
    except duckdb.Error:
        return table
    return replace(table, loader=reader) if reread.is_exactly(DuckDB(db).measure(clean)) else table


def as_read(db: Connection, reader: CsvReader, select: str) -> str:
    """Writes the rows as the user's file has them, and returns the user's call on that file."""
    file, source = edited_file(), f"(\n{select}\n)"
    if reader.decimal_mark != ".":
        values = (
            f"replace({as_text(quote(name))}, '.', {literal(reader.decimal_mark)}) as {quote(name)}"
            if family(own) in ("float", "decimal")
            else quote(name)
            for name, own in columns_of(db, source).items()
        )
        source = f"(select {', '.join(values)} from {source})"
    db.execute(f"copy {source} to {literal(file)} ({reader.layout})")
    if reader.skipped_lines:
        file.write_bytes(b"-\n" * reader.skipped_lines + file.read_bytes())
    return f"read_csv({literal(file)}{reader.options})"


def _reader(db: Connection, path: str, options: str) -> CsvReader:
    def given(name: str) -> str | None:
        found = re.search(rf",\s*{name}\s*:?=\s*\[?\s*({_TEXT})", options, re.I)
        return found and found[1]

    files = db.execute(f"select min(file) from glob({path})").fetchall()
    # sniff_csv takes neither the options for several files, nor an order not to sniff.
    sniffing = re.sub(r",\s*(auto_detect|union_by_name)\s*:?=\s*('\w+'|\w+)", "", options, flags=re.I)
    figures = "Delimiter, HasHeader, SkipRows, DateFormat, TimestampFormat"
    query = f"select {figures} from sniff_csv({literal(files[0][0])}{sniffing})"
    delimiter, has_header, skipped, dates, timestamps = db.execute(query).fetchall()[0]
    layout = {
        "format": "csv",
        "header": str(has_header),
        "delimiter": literal(delimiter),
        "dateformat": dates and literal(dates),
        "timestampformat": timestamps and literal(timestamps),
    } | {name: given(name) for name in ("nullstr", "quote", "escape")}
    return CsvReader(
        _COMPRESSION.sub("", options),
        ", ".join(f"{name} {value}" for name, value in layout.items() if value),
        skipped,
        (given("decimal_separator") or "'.'")[1:-1],
    )
