"""What a built table holds, and whether it changed (docs/verdicts.md, "What counts as changed")."""

from collections import Counter
from dataclasses import dataclass

import duckdb
from table_edits import general_type, quoted, types_of


@dataclass(frozen=True)
class Varies:
    """What is known to differ between clean builds of a model."""

    noise: tuple[str, ...] = ()
    """Columns that say nothing about the input, such as `now()`."""
    rows: str = "false"
    """A condition for the rows that are left to chance, such as those of a tie."""


@dataclass(frozen=True)
class Content:
    types: dict[str, str]
    rows: list[dict]
    steady_rows: list[dict]


def read(db, relation, varies):
    """None for a relation that is absent, or a view that raises an error."""
    try:
        types = {name: kind for name, kind in types_of(db, relation).items() if name not in varies.noise}
        values = ", ".join(_value(name, kind) for name, kind in types.items())
        found = db.execute(f"select {values}, {_if_it_runs(db, relation, varies.rows)} from {relation}").fetchall()
    except duckdb.Error:
        return None
    rows = [(dict(zip(types, values, strict=True)), by_chance) for *values, by_chance in found]
    return Content(types, [row for row, _ in rows], [row for row, by_chance in rows if not by_chance])


def _value(name, kind):
    return quoted(name) if general_type(kind) == "number" else f"{quoted(name)}::varchar"


def _if_it_runs(db, relation, condition):
    try:
        db.execute(f"select count({condition}) from {relation}")
    except duckdb.Error:
        return "false"
    return condition


def has_changed(now, clean, again):
    """True, False, or None where chance could explain the difference. `again` is a second clean build."""
    if now is None or clean is None:
        return now is not clean
    if _shape(now) != _shape(clean):
        return True
    floats = {name for table in (now, clean) for name, kind in table.types.items() if kind in ("FLOAT", "DOUBLE")}

    def differ(one, other, columns):
        return _bag(one, columns, floats) != _bag(other, columns, floats)

    if not differ(now.rows, clean.rows, clean.types):
        return False
    if clean.rows and again.rows and not now.rows:
        return True
    if len(clean.steady_rows) != len(again.steady_rows):
        return None
    steady = [name for name in clean.types if not differ(clean.steady_rows, again.steady_rows, [name])]
    if differ(clean.steady_rows, again.steady_rows, steady):
        return None
    return differ(now.steady_rows, clean.steady_rows, steady) or None


def is_identical(now, clean):
    """For an input, where the width of a type and the last digit count too."""
    if now is None or now.types != clean.types:
        return False
    return _bag(now.rows, clean.types, ()) == _bag(clean.rows, clean.types, ())


def _shape(content):
    return {name: general_type(kind) for name, kind in content.types.items()}


def _bag(rows, columns, floats):
    def compared(row, name):
        return f"{float(row[name]) + 0.0:.9g}" if name in floats and row[name] is not None else row[name]

    return Counter(tuple(compared(row, name) for name in columns) for row in rows)
