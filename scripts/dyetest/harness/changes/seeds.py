"""A seed's file has no types. dbt guesses them from what the fault left in it, and takes some words for NULL.

A plain `dbt build` puts the values into the table that is there, so the guess only shapes one that is made anew.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import duckdb

from dyetest.common.sql import (
    NUMBERS,
    Columns,
    Connection,
    Family,
    as_text,
    columns_of,
    count,
    family,
    find_column,
    literal,
    quote,
)
from dyetest.databases.duckdb import DuckDB
from dyetest.dbt.seeds import read_column
from dyetest.harness.changes.csv_sources import REREAD, edited_file
from dyetest.harness.model.baseline import Baseline, Table
from dyetest.harness.model.loaders import SeedLoader
from dyetest.harness.model.scope import Input

_EDITED = "temp.dyetest_edited"
_TYPES = {"integer": "INTEGER", "float": "DOUBLE", "text": "VARCHAR"}
_ALWAYS_MAKE_IT_ANEW = ("bigquery", "databricks", "spark", "trino")
_MONTH_FIRST = [f"%m/%d/{year}{time}" for year in ("%y", "%Y") for time in ("", " %H:%M", " %H:%M:%S")]
_IS_NULL_WORD = r"regexp_full_match({}, '\s*(?i:null)?\s*')"
# One value stands for each plain spelling, since dbt's reader is slow.
_WITNESS = r"""case
    when regexp_full_match(cell, '-?\d+(\.0+)?') then '1'
    when regexp_full_match(cell, '-?\d+\.\d+') then '1.5'
    when regexp_full_match(cell, '\d{4}-\d\d-\d\d') and try_cast(cell as date) is not null then '2000-01-01'
    when regexp_full_match(cell, '\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d') and try_cast(cell as timestamp) is not null
        then '2000-01-01' || cell[11] || '00:00:00'
    else cell end"""


def with_seed_loader(db: Connection, baseline: Baseline, found: Input, table: Table, clean: str) -> Table:
    """The table as it is if it is no seed, or if a hook or macro of the project's makes more of it than dbt would."""
    for node in baseline.project.in_order(baseline.project.of_kind("seed") & found.ids):
        run = baseline.run_of(node.id)
        types = node.column_types
        if baseline.dialect == "snowflake":  # It turns the file's names into capitals.
            types = {find_column(table.columns, name) or name: own for name, own in types.items()}
        keeps_types = not (node.is_always_refreshed or baseline.dialect in _ALWAYS_MAKE_IT_ANEW)
        seed = replace(table, loader=SeedLoader(types, baseline.dialect, run.copy_options, keeps_types))
        if not (run.hooks or run.own_macro):
            return seed
        try:
            loaded = as_seeded(db, seed, f"select * from {clean}", table.columns)
        except duckdb.Error:
            continue
        if loaded is None or DuckDB(db).measure(loaded).is_exactly(DuckDB(db).measure(clean)):
            return seed
    return table


def as_seeded(db: Connection, table: Table, select: str, edited: Collection[str] | None) -> str | None:
    """Where to read what `dbt seed` makes of these rows, or None if that is just the rows.

    Raises duckdb.Error if the load fails. `edited` names the columns that may differ from the clean ones, if known.
    """
    loader, source = table.loader, f"(\n{select}\n)"
    assert isinstance(loader, SeedLoader)
    columns = columns_of(db, source)
    doubtful = _doubtful(db, table, loader, source, {n: t for n, t in columns.items() if edited is None or n in edited})
    if not doubtful:
        return None
    texts = ", ".join(f"{_as_written(name, columns[name])} as {quote(name)}" for name in doubtful)
    db.execute(f"create or replace temp table dyetest_edited as select * replace ({texts}) from {source}")
    # A file with other columns takes a full refresh.
    is_refilled = loader.keeps_types and list(columns) == list(table.columns)
    values = {}
    for name in doubtful:
        guessed, values[name] = _read(db, table, loader, name)
        columns[name] = table.columns[name] if is_refilled else guessed
    if loader.copy_options:
        delimiter = re.search(r"DELIMITER\s+('[^']*')", loader.copy_options, re.I)
        file = literal(edited_file())
        db.execute(f"copy {_EDITED} to {file} (header, delimiter {delimiter[1] if delimiter else literal(',')})")
        typed = ", ".join(f"{quote(name)} {own}" for name, own in columns.items())
        db.execute(f"create or replace temp table dyetest_reread ({typed})")
        db.execute(f"copy {REREAD} from {file} ({loader.copy_options})")
    else:
        cast = ", ".join(f"{_inserted(loader, values[name], columns[name])} as {quote(name)}" for name in doubtful)
        db.execute(f"create or replace temp table dyetest_reread as select * replace ({cast}) from {_EDITED}")
    return REREAD


def _doubtful(db: Connection, table: Table, loader: SeedLoader, source: str, columns: Columns) -> list[str]:
    """The columns that dbt might not load as they are. It takes at most one query, as most faults leave none."""
    doubtful, evidence = [], {}
    for name, own in columns.items():
        value, declared = quote(name), loader.column_types.get(name)
        if (declared or "").lower() == "numeric" and loader.dialect == "postgres" and family(own) in NUMBERS:
            continue  # It holds any number.
        if own != table.columns.get(name) or (own == "VARCHAR" and _most_characters(loader, name)):
            doubtful.append(name)
        elif own == "VARCHAR":
            no_null_word = f"not coalesce(bool_or({_IS_NULL_WORD.format(value)}), false)"
            evidence[name] = f"case when {no_null_word} then [min({value}), max({value})] end"
        elif not declared and family(own) != "integer":
            evidence[name] = f"bool_or({value} <> round({value}))" if family(own) in NUMBERS else f"count({value})"
    found = db.execute(f"select {', '.join(evidence.values())} from {source}").fetchall()[0] if evidence else ()
    for name, seen in zip(evidence, found, strict=True):
        is_guessed_text = isinstance(seen, list) and name not in loader.column_types
        if not seen or (is_guessed_text and read_column(tuple(filter(None, seen)))[0] != "text"):
            doubtful.append(name)
    return doubtful


def _as_written(name: str, own: str) -> str:
    text = as_text(quote(name))
    # dbt takes a fraction of a second only in the ISO form, so that is how the user's file has it.
    return f"replace({text}, ' ', 'T')" if family(own) == "timestamp" else text


def _read(db: Connection, table: Table, loader: SeedLoader, name: str) -> tuple[str, str]:
    """A column's type, and its values as text, once dbt has read them."""
    clean, value = table.columns.get(name, ""), quote(name)
    value = f"case when not {_IS_NULL_WORD.format(value)} then {value} end"
    if name in loader.column_types:
        _refuse_as_a_server_would(db, loader, name, clean, value)
        return clean or loader.column_types[name], value
    cell = rf"regexp_replace({value}, '^(\d{{4}}-\d\d-\d\d) ', '\1T')" if family(clean) == "timestamp" else value
    query = f"select distinct {_WITNESS} from (select {cell} as cell from {_EDITED}) where cell is not null"
    kind: Family
    for limit in (" limit 20", ""):
        kind, taken_for = read_column(tuple(text for (text,) in db.execute(query + limit).fetchall()))
        if kind == "text" or len(taken_for) < 20:
            break
    if kind != "text" and (odd := {text: taken for text, taken in taken_for.items() if text != taken}):
        pairs = ", ".join(f"{literal(text)}: {literal(taken)}" for text, taken in odd.items())
        value = f"coalesce(map {{{pairs}}}[{value}], {value})"
    usual = "BIGINT" if kind == "integer" and loader.dialect not in ("duckdb", "postgres") else _TYPES.get(kind)
    return clean if family(clean) == kind else usual or kind.upper(), value


def _inserted(loader: SeedLoader, value: str, own: str) -> str:
    """A server also takes a date with the month first, which DuckDB refuses."""
    if loader.dialect != "duckdb" and family(own) in ("date", "timestamp"):
        value = f"coalesce({as_text(f'try_strptime({value}, {_MONTH_FIRST})')}, {value})"
    return f"cast({value} as {own})"


def _most_characters(loader: SeedLoader, name: str) -> int | None:
    sized = re.fullmatch(r".*char.*\((\d+)\)", loader.column_types.get(name, ""), re.I)
    return int(sized[1]) if sized and loader.dialect != "duckdb" else None


def _refuse_as_a_server_would(db: Connection, loader: SeedLoader, name: str, own: str, value: str) -> None:
    """DuckDB would round a fraction, and take text of any length."""
    if most := _most_characters(loader, name):
        misfit = f"length(rtrim({value})) > {most}"
    elif family(own) == "integer" and loader.dialect != "duckdb":
        misfit = rf"not regexp_full_match({value}, '\s*[-+]?\d+(\.0)?\s*')"
    else:
        return
    if count(db, _EDITED, misfit):
        raise duckdb.ConversionException(f"A value of {name} does not fit its type {loader.column_types[name]}.")
