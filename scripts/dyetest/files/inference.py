"""A file as a relation, for a caller that knows nothing of its columns. A column has a type if all its values do."""

import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from dyetest.common.errors import ConfigError, gist
from dyetest.common.sql import Connection, count, literal, quote
from dyetest.common.text import counted
from dyetest.files.cells import CellReader, Cells, parquet_source
from dyetest.files.forms import NO_VALUE, ZONED_TIME, both_ways, minutes_from_utc
from dyetest.files.layout import Layout, ReadOptions
from dyetest.files.values import ValueReader

SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".parquet", ".pq", ".xlsx", ".jsonl", ".ndjson")
READER = 3
"""Saved in a file's profile. It goes up when the same file gets another profile: see datasets/baselines.py."""
INSTANT = "TIMESTAMP WITH TIME ZONE"
_LEADING_ZERO = "has a leading zero, as an identifier does"
_KINDS = {"digits": "numbers", "timestamp": "dates", "bare month": "months", "boolean": "booleans"}


@dataclass(frozen=True)
class ReadFile:
    relation: str = "dataset"
    cells: Cells | None = None
    """None for Parquet, which has its own types."""
    as_written: Mapping[str, str] = field(default_factory=dict)
    """For each column of instants, the relation's extra column that has its times without their offsets."""
    untrimmed: Collection[str] = ()
    """The text columns with a value that is blank or has spaces around it."""


def read_file(
    db: Connection, file: Path, scratch: Path, options: ReadOptions, known_text: Collection[str] = ()
) -> ReadFile:
    """Makes a relation. Leading zeros are no news in the columns of `known_text`."""
    reader = CellReader(db, "cells", scratch, Layout(), options)
    try:
        if source := parquet_source(file):
            db.execute(f"create view dataset as from {source}")
            read = ReadFile()
        else:
            read = _infer(ValueReader(reader, reader.read(file)))
    except ConfigError as error:
        raise ConfigError(f"{file}: {error}") from None
    except (OSError, duckdb.Error) as error:
        raise ConfigError(f"{file}: It is damaged or can't be read ({gist(error)}). Export it again.") from None
    known = tuple(f"The column {name} is read as text" for name in known_text)
    for note in reader.notes:
        if not (note.startswith(known) and _LEADING_ZERO in note):
            warnings.warn(f"{file.name}: {note}", stacklevel=1)
    return read


def reads_as(db: Connection, kind: str, texts: Collection[object]) -> bool:
    """Whether a column of these texts would be read as that kind of value."""
    rows = ", ".join(f"({literal(str(text))})" for text in texts)
    given = f"(from (values {rows}) as texts (written) where lower(written) not in {NO_VALUE})"
    unread = "coalesce(one, other) is null" + r" or regexp_matches(written, '^0\d')" * (kind == "digits")
    return not count(db, f"({both_ways(kind, given)})", unread)


def _infer(values: ValueReader) -> ReadFile:
    db, names = values.db, values.cells.names
    whole = [name for name in names if values.cells.has_exact_numbers and _is_bigint(values, name)]
    for name in names:
        if name not in whole:
            _try_kinds(values, name)
    selected: dict[str, str] = {}
    local_times: dict[str, str] = {}
    untrimmed = []
    for name in names:
        is_blank = not count(db, f"(from {values.tidy} where {quote(name)} is not null limit 1)")
        if is_blank and re.fullmatch(r"column_\d+", name):
            continue  # Spreadsheets save unnamed empty columns beside a table.
        if name in whole and not is_blank:
            selected[name] = f"cast(tidy.{quote(name)} as bigint)"
        elif name in values.forms and (typed := _typed(values, name)):
            selected[name] = typed
            if instant := _instant(values, name, typed):
                selected[name], local_times[name] = instant, f"cast({typed} as timestamp)"
        elif _has_edge_spaces(values, name):
            selected[name] = _text(values.untouched(name))
            untrimmed.append(name.strip())
        else:
            # DuckDB compares an untyped NULL with anything.
            selected[name] = "null" if is_blank else _text(f"tidy.{quote(name)}")
    # No heading begins with a space.
    as_written = {name.strip(): f" {name.strip()} as written" for name in local_times}
    named = {name.strip(): value for name, value in selected.items()}
    named |= dict(zip(as_written.values(), local_times.values(), strict=True))
    columns = ", ".join(f"{value} as {quote(name)}" for name, value in named.items())
    values.forms = {name: form for name, form in values.forms.items() if f"{form[1]}." in columns}
    db.execute(f"create table dataset as select {columns} from {values.joined()}")
    values.notes += values.doubts
    return ReadFile("dataset", values.cells, as_written, untrimmed)


def _has_edge_spaces(values: ValueReader, name: str) -> bool:
    """Or a value that is blank, and not NULL. Spaces get a note, since no table shows them."""
    if name not in values.unusual:
        return False
    text = values.untouched(name)
    changed, padded, line = values.db.execute(f"""
        select count(*), count(nullif({text}, '')), min(source_line) filter (where {text} <> '')
        from {values.tidy} as tidy where {text} is distinct from tidy.{quote(name)}
    """).fetchall()[0]
    if padded:
        values.notes.append(
            f"Spaces begin or end {counted(padded, 'value')} in column {name} (first: line {line}), and are kept."
        )
    return bool(changed)


def _instant(values: ValueReader, name: str, local: str) -> str | None:
    """SQL for a column of times as instants. None unless some have an offset."""
    kind, forms = values.forms[name]
    if kind != "timestamp":
        return None
    offset = minutes_from_utc("written")
    values.db.execute(f"create or replace temp table {forms} as select *, {offset} as utc from {forms}")
    has_offsets = count(values.db, forms, "utc is not null")
    unplaced = "coalesce(one, other) is not null" if has_offsets else f"regexp_matches(written, '{ZONED_TIME}')"
    if found := values.first(name, f"select written from {forms} where utc is null and {unplaced}"):
        values.notes.append(
            f"Line {found[0]}: the time '{found[1]}' in column {name} has no offset such as +01:00, so it is taken "
            "for UTC. To compare moments, give every time its offset."
        )
    return f"timezone('UTC', {local} - to_minutes(coalesce({forms}.utc, 0)))" if has_offsets else None


def _is_bigint(values: ValueReader, name: str) -> bool:
    """In JSON even 19 digits are a number, which in a CSV file are taken for an identifier."""
    return not count(values.db, values.tidy, f"try_cast({quote(name)} as bigint)::text is distinct from {quote(name)}")


def _try_kinds(values: ValueReader, name: str) -> None:
    """The first rows suggest a kind, which saves trying every kind on millions."""
    given = f"select {quote(name)} as written from {values.tidy} where lower({quote(name)}) not in {NO_VALUE}"
    for kind in _KINDS:
        sample = both_ways(kind, f"({given} limit 100)")
        if values.db.execute(f"select count(coalesce(one, other)) > count(*) / 2 from ({sample})").fetchall()[0][0]:
            values.read_forms(name, kind)
            if _stays_text(values, name, "coalesce(one, other)"):
                del values.forms[name]
            return


def _stays_text(values: ValueReader, name: str, value: str) -> bool:
    kind, forms = values.forms[name]
    causes = {f"{value} is null and lower(written) not in {NO_VALUE}": f"is not like its other {_KINDS[kind]}"}
    if kind == "digits":
        causes[r"regexp_matches(written, '^0\d')"] = _LEADING_ZERO
    for where, cause in causes.items():
        if found := values.first(name, f"select written from {forms} where {where}"):
            values.notes.append(f"The column {name} is read as text, because '{found[1]}' on line {found[0]} {cause}.")
            return True
    return False


def _typed(values: ValueReader, name: str) -> str | None:
    """The column in the narrowest type that holds it."""
    (kind, forms), value = values.forms[name], values.choose(name)
    if value is None:
        values.doubts[-1] += " Until then the column is read as text."
    if value is None or (name in values.choices and _stays_text(values, name, value)):
        return None
    if kind == "digits":
        values.note_lost_digits(name)
        fits, narrow, wide = rf"regexp_full_match({value}, '[-+]?\d{{1,18}}')", "bigint", "double"
    elif kind == "timestamp":
        values.doubt_short_years(name, value)
        fits, narrow, wide = f"{value} = date_trunc('day', {value})", "date", "timestamp"
    else:
        return value
    target = wide if count(values.db, forms, f"not ({fits})") else narrow
    # Where a plain cast gives the same, it saves a join. Hundreds of joins take long to plan.
    is_plain = not count(values.db, forms, f"try_cast(written as {target}) is distinct from cast({value} as {target})")
    return f"try_cast(tidy.{quote(name)} as {target})" if is_plain else f"cast({value} as {target})"


def _text(cell: str) -> str:
    """A workbook's number among text gets its usual form back."""
    return rf"case when regexp_full_match({cell}, '-?\d+e-0\d{{3}}') then {cell}::double::text else {cell} end"
