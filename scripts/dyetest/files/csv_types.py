"""Giving a CSV file's columns their types. Every value has a vote, and what can be read two ways stays text."""

import warnings

from dyetest.common.sql import Connection, literal, quote

# No leading zeros and at most 18 digits, since the others are identifiers.
_WHOLE = r"0|[1-9]\d{0,17}"
_SPACING = r" '’\x{a0}\x{202f}"  # noqa: RUF001
NO_VALUE = "('na', 'n/a', '#n/a', 'nan', 'null', 'none', '-', '\\n')"
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_NAMED_DAYS = ["%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"]
_MONTHS = ["%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%Y"]


def _number(point: str, thousands: str) -> str:
    """SQL that reads `v` as the text of a plain number, or NULL."""
    grouping = f"[{thousands}{_SPACING}]"
    digits = rf"({_WHOLE}|[1-9]\d{{0,2}}({grouping}\d{{2,3}})*{grouping}\d{{3}})"
    size = rf"({digits}([{point}]\d*)?|[{point}]\d+)([eE][-+]?\d+)?"
    # Accounts write a negative as (3.75) or 3.75-.
    pattern = rf"[-+−]?{size}|\({size}\)|{size}-"
    signed = r"regexp_replace(replace(v, '−', '-'), '^\((.*)\)$|^(.*)-$', '-\1\2')"
    plain = f"replace(regexp_replace({signed}, {literal(grouping)}, '', 'g'), '{point}', '.')"
    return f"case when regexp_full_match(v, {literal(pattern)}) then {plain} end"


def _moment(days: list[str]) -> str:
    formats = ", ".join(literal(day + time) for day in days for time in _TIMES)
    return f"case when year(try_strptime(v, [{formats}])) > 999 then try_strptime(v, [{formats}]) end"


def _ordered(first: str, second: str) -> list[str]:
    return [f"{first}{mark}{second}{mark}{year}" for mark in "/.-" for year in ("%y", "%Y")]


READINGS = {
    "integer": f"case when regexp_full_match(v, '-?({_WHOLE})') then cast(v as bigint) end",
    "point": _number(".", ","),
    "comma": _number(",", "."),
    "boolean": "case lower(v) when 'true' then true when 'false' then false end",
    "iso": r"case when regexp_matches(v, '^\d{4}-\d\d?-\d') then cast(try_cast(v as timestamptz) as timestamp) end",
    "month": rf"case when regexp_matches(v, '\d{{4}}') then strftime(try_strptime(v, {_MONTHS}), '%Y-%m') end",
    "named": r"case when regexp_matches(v, '^\d{4}|[A-Za-z]{3}') then " + _moment(_NAMED_DAYS) + " end",
    "day first": _moment(_ordered("%d", "%m")),
    "month first": _moment(_ordered("%m", "%d")),
}
_RIVALS = {"point": "comma", "comma": "point", "day first": "month first", "month first": "day first"}


def typed_select(db: Connection, table: str, names: list[str], delimiter: str) -> str:
    """A select that reads a table of trimmed text as numbers, dates and booleans, where all of a column is one."""
    possible = {name: _possible(db, table, name) for name in names}
    # A column that can be read only one way shows how the file writes the others.
    proven = {readings[0] for readings in possible.values() if len(readings) == 1}
    selected: list[str] = []
    for name, readings in possible.items():
        values = _values(table, name)
        if not readings:
            _note_stray_text(db, table, name)
        chosen = _choose(db, values, name, readings, proven, delimiter)
        reader = f"dyetest_read_{len(selected)}"
        db.execute(f"create temp macro {reader}(v) as {_typed(db, values, chosen) if chosen else 'v'}")
        selected.append(f"{reader}({quote(name)}) as {quote(name)}")
    return f"select {', '.join(selected)} from {table}"


def _values(table: str, name: str) -> str:
    return f"(select v from (select distinct {quote(name)} as v from {table}) where lower(v) not in {NO_VALUE})"


def _possible(db: Connection, table: str, name: str) -> list[str]:
    def all_fit(reading: str, rows: str) -> bool:
        query = f"select bool_and(({READINGS[reading]}) is not null) from {_values(rows, name)}"
        return bool(db.execute(query).fetchall()[0][0])

    # Most readings fail on the first few values, which saves trying them on millions.
    first = f"(from {table} where lower({quote(name)}) not in {NO_VALUE} limit 100)"
    for family in (["integer"], ["point", "comma"], ["boolean"], ["iso"], ["month"], ["named"], list(READINGS)[-2:]):
        if fitting := [reading for reading in family if all_fit(reading, first) and all_fit(reading, table)]:
            return fitting
    return []


def _note_stray_text(db: Connection, table: str, name: str) -> None:
    """One word among numbers makes the column text, which changes how it sorts and compares."""
    is_number = r"regexp_full_match(v, '[-+]?[\d.,]+')"
    query = f"select avg({is_number}::int) >= 0.75, min(v) filter (where not {is_number}) from {_values(table, name)}"
    mostly_numbers, stray = db.execute(query).fetchall()[0]
    if mostly_numbers and stray:
        warnings.warn(f"The column {name} is read as text: it holds {stray!r} among its numbers.", stacklevel=1)


def _choose(
    db: Connection, values: str, name: str, readings: list[str], proven: set[str], delimiter: str
) -> str | None:
    if len(readings) < 2:
        return next(iter(readings), None)
    one, other = (READINGS[reading] for reading in readings)
    differing = db.execute(f"select min(v) from {values} where ({one}) <> ({other})").fetchall()[0][0]
    settled = [reading for reading in readings if reading in proven and _RIVALS[reading] not in proven]
    if differing is None or settled:
        return (settled or readings)[0]
    if readings[0] == "point" and delimiter == "," and "," not in differing:
        return "point"
    way_out = "numbers without thousands separators" if readings[0] == "point" else "dates as YYYY-MM-DD"
    warnings.warn(
        f"The column {name} is read as text: '{differing}' can mean two things, and nothing in the file says which. "
        f"Save {way_out}.",
        stacklevel=1,
    )
    return None


def _typed(db: Connection, values: str, reading: str) -> str:
    """The narrowest type that holds the column."""
    value = READINGS[reading]
    if reading in ("point", "comma"):
        fits, narrow, wide = rf"regexp_full_match({value}, '[-+]?\d{{1,18}}')", "bigint", "double"
    elif reading in ("integer", "boolean", "month"):
        return value
    else:
        fits, narrow, wide = f"({value}) = date_trunc('day', {value})", "date", "timestamp"
    is_narrow = db.execute(f"select bool_and({fits}) from {values}").fetchall()[0][0]
    return f"cast({value} as {narrow if is_narrow else wide})"
