"""A server's rows in the local DuckDB. Values travel as text."""

from pathlib import Path

from dyetest.common.sql import Columns, Connection, count, literal, quote
from dyetest.databases.types import UNBOUNDED, carrier, local_type

_LAYOUT = (
    "auto_detect = false, header = false, delim = ',', quote = '\"', escape = '\"', new_line = '\\n', "
    "allow_quoted_nulls = false"
)


def read_texts(db: Connection, file: Path, types: Columns, table: str) -> None:
    """`file` is CSV, with one column before those of `types`."""
    fields = ", ".join(f"{name}: 'varchar'" for name in ["r", *(f"c{n}" for n in range(len(types)))])
    db.execute(
        "create or replace temp table dyetest_texts as "
        f"from read_csv({literal(file)}, columns = {{{fields}}}, {_LAYOUT})"
    )
    # A cast alone would make a carrier that holds NULL, which is not NULL itself.
    values = (
        f"if(c{n} is null, null, cast(c{n} as {_type_for(db, f'c{n}', own) or carrier(n)})) as {quote(name)}"
        for n, (name, own) in enumerate(types.items())
    )
    what = "temp table" if table.startswith("temp.") else "table"
    db.execute(f"create or replace {what} {table} as select {', '.join(values)} from temp.dyetest_texts")
    db.execute("drop table temp.dyetest_texts")


def _type_for(db: Connection, text: str, own: str) -> str | None:
    local = local_type(own)
    if local == UNBOUNDED:
        query = f"select max(length(split_part({text}, '.', 2))) from temp.dyetest_texts"
        decimals = db.execute(query).fetchall()[0][0] or 0
        local = f"DECIMAL(38,{decimals})" if decimals <= 38 else None
    unreadable = f"try_cast({text} as {local}) is null and {text} is not null"
    if local == "TIMESTAMP":
        unreadable += f" or {text} like '% BC'"  # DuckDB takes that for a time zone, and drops it.
    return None if local is None or count(db, "temp.dyetest_texts", unreadable) else local
