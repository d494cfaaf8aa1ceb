"""A baseline that an earlier file reader wrote. What only the reader changed is no drift."""

import warnings
from dataclasses import replace
from unicodedata import is_normalized

import duckdb

from dyetest.common.errors import ConfigError, listed
from dyetest.common.sql import quote
from dyetest.datasets.dataset import Dataset
from dyetest.datasets.results import ColumnProfile, Profile
from dyetest.files.inference import INSTANT, READER, reads_as
from dyetest.files.values import trimmed

_WAY_OUT = "Take a new baseline."
_READINGS = {"DATE": "timestamp", "TIMESTAMP": "timestamp", INSTANT: "timestamp", "BOOLEAN": "boolean"}


def _is_of_an_earlier_reader(baseline: Profile) -> bool:
    # The first reader saved no version, so its files are told from models and sources by their names.
    name = baseline.dataset.lower()
    is_file = baseline.reader is not None or "/" in name or name.endswith((".csv", ".tsv", ".txt", ".gz"))
    return is_file and (baseline.reader or 1) < READER and not name.endswith((".parquet", ".pq"))


def as_read_for(baseline: Profile, data: Dataset) -> Dataset:
    """The dataset as the baseline's reader would have had it, so that like is compared with like."""
    if not (data.file and data.file.cells and _is_of_an_earlier_reader(baseline)):
        return data
    before = {column.name.lower(): column for column in baseline.columns}
    for row in data.file.cells.above:
        headings = {cell.strip().lower() for cell in row} - {""}
        if len(headings) > 1 and headings <= before.keys() and not headings <= set(map(str.lower, data.columns)):
            raise ConfigError(
                f"An earlier dyetest took a line above the table in {data.name} for its header, so the baseline has "
                f"other columns. {_WAY_OUT}"
            )
    values = {name: quote(name) for name in data.columns}
    values |= {name: trimmed(quote(name)) for name in data.file.untrimmed}
    for name, written in data.file.as_written.items():
        was_date = name.lower() in before and before[name.lower()].type == "DATE"
        timed = f"select 1 from {data.relation} where cast({quote(written)} as time) <> time '00:00' limit 1"
        if was_date and not data.query(timed, "take a profile"):
            values[name] = f"cast({quote(written)} as date)"
    if data.file.untrimmed:
        warnings.warn(
            f"The text in {listed(data.file.untrimmed)} is compared without the spaces around it, as an earlier "
            f"dyetest read it for the baseline. {_WAY_OUT}",
            stacklevel=1,
        )
    selected = ", ".join(f"{value} as {quote(name)}" for name, value in values.items())
    filled = " or ".join(f"{value} is not null" for value in values.values())
    # Earlier readers took a JSON record without values for an empty line.
    relation = f"(select {selected} from {data.relation} where {filled if data.file.cells.has_records else 'true'})"
    return replace(data, relation=relation, file=replace(data.file, as_written={}))


def why_not_compared(baseline: Profile, data: Dataset, old: ColumnProfile, new: ColumnProfile) -> str | None:
    """A note, for a column that the baseline's reader got wrong in a way that can't be repeated."""
    if not (data.file and old.type == "VARCHAR" and old.distinct and (baseline.reader or 1) < READER):
        return None
    texts = [str(text) for text in (old.min, old.max, *(old.values or ()))]
    if new.type == "VARCHAR":
        cells = data.file.cells
        has_escapes = cells and cells.has_backslash_quotes and any("\\" in text for text in texts)
        # The first reader left ="007" and separate accents as they were.
        is_unusual = any(text.startswith('="') or not is_normalized("NFC", text) for text in texts)
        is_misread = bool(has_escapes or (cells and is_unusual and _is_of_an_earlier_reader(baseline)))
        cause = "read its quotes or accents otherwise for the baseline"
    else:
        # Since the second reader, only more ways to write an offset have been learned.
        is_new = new.distinct and (baseline.reader != 2 or new.type == INSTANT)
        with duckdb.connect() as db:
            is_misread = bool(is_new) and reads_as(db, _READINGS.get(new.type, "digits"), texts)
        cause = f"read it as text for the baseline, and this one reads such values as {new.type}"
    return f"The column {new.name} is not compared: an earlier dyetest {cause}. {_WAY_OUT}" if is_misread else None
