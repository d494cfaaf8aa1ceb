"""A CSV or Parquet file as a relation."""

import csv
import re
import warnings
import zlib
from collections import Counter
from pathlib import Path

import duckdb

from dyetest.common.errors import ConfigError, gist
from dyetest.common.sql import Connection, count, literal, quote
from dyetest.files.csv_layout import Layout, find_layout, write_as_utf8
from dyetest.files.csv_types import typed_select

SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".parquet", ".pq")
EDGE_SPACE = r"^[\s\x{a0}\x{200b}\x{feff}]+|[\s\x{a0}\x{200b}]+$"
TOTAL = "(?i)(grand )?(totals?|sum):?"


def exact_path(file: Path) -> str:
    """As a literal. DuckDB would take some characters in a name for a pattern."""
    return literal(re.sub(r"[*?\[]", r"[\g<0>]", str(file.resolve())))


def read_file(db: Connection, file: Path, scratch: Path) -> str:
    """Makes the relation `dataset`, and returns its name."""
    if file.suffix.lower() in (".json", ".jsonl", ".ndjson", ".duckdb"):
        raise ConfigError(f"{file} is neither CSV nor Parquet. Save it as one, or make it a source of a dbt project.")
    try:
        with file.open("rb") as raw:
            is_parquet = raw.read(4) == b"PAR1" or file.suffix.lower() in (".parquet", ".pq")
        if is_parquet:
            # DuckDB would take `a=b` in a folder's name for a column.
            db.execute(f"create view dataset as from read_parquet({exact_path(file)}, hive_partitioning = false)")
        else:
            _read_csv(db, file, scratch / "dataset.csv")
    except (OSError, EOFError, zlib.error, csv.Error) as error:
        raise ConfigError(f"Can't read {file}: {gist(error)}") from None
    except duckdb.Error as error:
        cause = gist(error).split(" Possible ")[0].replace(str(scratch / "dataset.csv"), str(file))
        raise ConfigError(f"Can't read {file}: {cause} Mend the file or export it again.") from None
    return "dataset"


def _read_csv(db: Connection, file: Path, copy: Path) -> None:
    write_as_utf8(file, copy)
    layout = find_layout(copy)
    if layout is None:
        raise ConfigError(f"{file} is empty. A CSV file needs at least a header.")
    if repeated := [name for name, uses in Counter(name.lower() for name in layout.names if name).items() if uses > 1]:
        raise ConfigError(f"{file} has more than one column named '{repeated[0]}'. Rename one.")
    names = [name or f"column_{number}" for number, name in enumerate(layout.names, 1)]
    _load_text(db, copy, layout, names)
    _drop_total(db, names)
    # Spreadsheets save empty columns beside a table.
    kept = [name for name in names if name in layout.names or count(db, "cells", f"{quote(name)} is not null")]
    db.execute(f"create table dataset as {typed_select(db, 'cells', kept, layout.delimiter)}")
    db.execute("drop table cells")


def _load_text(db: Connection, copy: Path, layout: Layout, names: list[str]) -> None:
    columns = ", ".join(f"{literal(name)}: 'varchar'" for name in names)
    trimmed = ", ".join(
        f"nullif(regexp_replace({quote(name)}, '{EDGE_SPACE}', '', 'g'), '') as {quote(name)}" for name in names
    )
    db.execute(f"""
        create table cells as
        from (
            select {trimmed}
            from read_csv(
                {literal(copy)}, auto_detect = false, header = false, skip = {layout.header_lines},
                delim = {literal(layout.delimiter)}, quote = '"', escape = '"', columns = {{{columns}}}
            )
        )
        where coalesce({", ".join(map(quote, names))}) is not null
    """)


def _drop_total(db: Connection, names: list[str]) -> None:
    """A spreadsheet's closing total would double every sum. A label that other rows have too is data."""
    label = f"coalesce({', '.join(map(quote, names))})"
    totals = f"select rowid from cells where regexp_full_match({label}, '{TOTAL}')"
    found = db.execute(f"{totals} limit 2").fetchall()
    if found == db.execute("select max(rowid) from cells").fetchall():
        db.execute("delete from cells where rowid = ?", found[0])
        warnings.warn("The file's last row is a total, and is left out.", stacklevel=1)
