"""A time with an offset is an instant, but its day is the one that was written.

DuckDB keeps only the instant. So the reader keeps the written time in a second column, and where a user's SQL asks
about the calendar, that column is put in.
"""

import re
from collections.abc import Collection, Mapping

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dyetest.common.sql import quote

_PARTS = re.compile(
    r"date|(iso)?year|quarter|month(name)?|(year)?week(day|ofyear)?|day(name|of\w+)?|isodow|hour|minute|last_day"
    r"|strftime"
)
_TAKE_A_UNIT = re.compile(r"extract|date_?(part|trunc|diff)")
_DAYS_OR_MORE = re.compile(r"(iso)?(year|dow)s?|quarters?|months?|(year)?weeks?|day\w*|doy")
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In, exp.NullSafeEQ, exp.NullSafeNEQ)


def with_written_days(sql: str, as_written: Mapping[str, str], dates: Collection[str]) -> str:
    """`as_written` has the second column of each column of instants, and `dates` are the columns of dates."""
    written = {name.lower(): quote(other) for name, other in as_written.items()}
    try:
        columns = list(sqlglot.parse_one(sql, dialect="duckdb").find_all(exp.Column))
    except SqlglotError:
        return sql  # DuckDB will say what is wrong with it.
    found = [one for one in columns if one.name.lower() in written and _is_asked_for_its_day(one, dates)]
    found = [one for one in found if not _is_of_a_subquery(one)]
    # Only the names change, since a translation of the whole might not mean the same.
    for column in sorted(found, key=lambda one: -one.this.meta["start"]):
        place = column.this.meta
        sql = sql[: place["start"]] + written[column.name.lower()] + sql[place["end"] + 1 :]
    return sql


def _is_of_a_subquery(column: exp.Column) -> bool:
    """Its rows may lack the second column."""
    query = column.parent_select
    source = query and query.find(exp.From)
    return bool(source and not isinstance(source.this, exp.Table))


def _is_asked_for_its_day(time: exp.Expression, dates: Collection[str]) -> bool:
    user = time.parent
    if isinstance(user, exp.Paren | exp.Min | exp.Max | exp.Coalesce):
        return _is_asked_for_its_day(user, dates)
    if isinstance(user, exp.Cast):
        return user.to.is_type("date", "time")
    if isinstance(user, _COMPARISONS):
        return all(_is_day(other, dates) for other in user.iter_expressions() if other is not time)
    call = re.match(r"(\w+)\('?(\w*)", user.sql(dialect="duckdb").lower()) if isinstance(user, exp.Func) else None
    if call and _TAKE_A_UNIT.fullmatch(call[1]):
        is_part = call[1].endswith(("extract", "part")) and call[2] in ("hour", "minute")
        return is_part or bool(_DAYS_OR_MORE.fullmatch(call[2]))
    return bool(call and _PARTS.fullmatch(call[1]))


def _is_day(value: exp.Expression, dates: Collection[str]) -> bool:
    if isinstance(value, exp.Paren | exp.Add | exp.Sub):
        return _is_day(value.this, dates)
    if isinstance(value, exp.Column):
        return value.name.lower() in map(str.lower, dates)
    if isinstance(value, exp.Cast):
        return value.to.is_type("date")
    is_literal = value.is_string and re.fullmatch(r"\d{4}-\d\d?-\d\d?", value.name)
    return bool(is_literal) or isinstance(value, exp.Date | exp.CurrentDate)
