"""The groups of an input's rows that a sample must not lose: periods, categories, NULLs and orders of magnitude."""

import re
from dataclasses import dataclass

from dyetest.common.column_names import IDENTIFIER, NOT_AN_ARRIVAL
from dyetest.common.sql import NUMBERS, family
from dyetest.databases.base import Database
from dyetest.harness.sampling.families import Member

_ROWS_TO_LOOK_AT = 20_000
_LEAST_ROWS_IN_A_GROUP = 3
_TIME_NAME = re.compile(r"time|date|period|month|day|creat|updat|(^|_)(at|ts|dt)$", re.I)


@dataclass(frozen=True)
class Grouping:
    column: str
    expression: str
    is_period: bool = False


def groupings(db: Database, member: Member, bound: set[str], referring: set[str]) -> list[Grouping]:
    """For each column, the finest grouping that still has several rows to a group. `referring` columns keep all."""
    choices = {
        name: _choices(db, name, own)
        for name, own in member.columns.items()
        if name not in referring | bound and family(own) != "other"
    }
    finer = [value for values in choices.values() for value in values[:-1]]
    first = f"(select * from {member.source} limit {_ROWS_TO_LOOK_AT}) as dyetest_first"
    counts = ", ".join(["count(*)", *(f"count(distinct {value})" for value in finer)])
    rows, *distinct = db.fetch(f"select {counts} from {first}")[0]
    repeats = {value for value, found in zip(finer, distinct, strict=True) if found * _LEAST_ROWS_IN_A_GROUP <= rows}
    found = [Grouping(name, db.quote(name)) for name in sorted(referring)]
    found += [Grouping(name, _is_null(db.quote(name))) for name in sorted(bound)]
    for name, values in choices.items():
        is_time = family(member.columns[name]) in ("date", "timestamp") or _TIME_NAME.search(name)
        is_period = name == member.hints.period or bool(is_time and not NOT_AN_ARRIVAL.search(name))
        found.append(Grouping(name, next((value for value in values if value in repeats), values[-1]), is_period))
        if values[-1] != found[-1].expression and family(member.columns[name]) in NUMBERS:
            found.append(Grouping(name, values[-1]))  # In case its values turn out too many.
    return found


def _choices(db: Database, name: str, own: str) -> list[str]:
    """Finest first. The last has only a few groups, whatever the data."""
    value, kind = db.quote(name), family(own)
    if kind in ("date", "timestamp"):
        return [f"cast({value} as date)", db.month_of(value), _is_null(value)]
    if kind not in NUMBERS:
        days = [f"substring({db.as_text(value)}, 1, 10)"] if _TIME_NAME.search(name) else []
        return [value, *days, _is_null(value)]
    number = db.as_double(value)
    size = f"case when {number} > 0 then floor(ln({number})) else sign({number}) - 1000 end"
    if kind != "integer":
        return [size]
    days = [f"floor({number} / 86400)"] if _TIME_NAME.search(name) else []
    return [value, *days, _is_null(value) if IDENTIFIER.search(name) else size]


def _is_null(value: str) -> str:
    return f"case when {value} is null then 1 else 0 end"
