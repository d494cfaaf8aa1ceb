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
_TAKE_A_UNIT = re.compile(r"extract|time_bucket|date_?(part|trunc|diff)")
_LOCAL_TIME = re.compile(r"\d{4}-\d\d?-\d\d?([ T][\d:.]+)?")
_DAYS_OR_MORE = re.compile(r"(iso)?(year|dow)s?|quarters?|months?|(year)?weeks?|day\w*|doy")
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In, exp.NullSafeEQ, exp.NullSafeNEQ)


def with_written_days(sql: str, as_written: Mapping[str, str], local: Collection[str]) -> str:
    """`as_written` has the second column of each column of instants. The columns of `local` have no offsets."""
    written = {name.lower(): quote(other) for name, other in as_written.items()}
    try:
        query = sqlglot.parse_one(sql, dialect="duckdb")
    except SqlglotError:
        return sql  # DuckDB will say what is wrong with it.
    for span in query.find_all(exp.Between):
        time, low, high = span.this, span.args["low"], span.args["high"]
        if time.name.lower() in written and _is_local(low, local) != _is_local(high, local):
            halves = exp.paren(exp.and_(time >= low, time <= high))
            span.replace(halves)
            return with_written_days((halves if span is query else query).sql("duckdb"), as_written, local)
    named = (one for one in query.find_all(exp.Column) if one.name.lower() in written)
    found = [one for one in named if _is_asked_for_its_day(one, local) and not _is_of_a_subquery(one)]
    # In sent.month(), sqlglot sees a bare name and no column.
    chained = (dot.this for dot in query.find_all(exp.Dot) if _reads_the_calendar(dot.expression))
    names = [one.this for one in found] + [
        one for one in chained if isinstance(one, exp.Identifier) and one.name.lower() in written
    ]
    # Only the names change, since a translation of the whole might not mean the same.
    for name in sorted(names, key=lambda one: -one.meta["start"]):
        sql = sql[: name.meta["start"]] + written[name.name.lower()] + sql[name.meta["end"] + 1 :]
    return sql


def _is_of_a_subquery(column: exp.Column) -> bool:
    """Its rows may lack the second column."""
    query = column.parent_select
    source = query and query.find(exp.From)
    return bool(source and not isinstance(source.this, exp.Table))


def _is_asked_for_its_day(time: exp.Expression, local: Collection[str]) -> bool:
    user = time.parent
    if isinstance(user, exp.Paren | exp.Min | exp.Max | exp.Coalesce):
        return _is_asked_for_its_day(user, local)
    if isinstance(user, _COMPARISONS):
        return all(_is_local(other, local) for other in user.iter_expressions() if other is not time)
    return user is not None and _reads_the_calendar(user)


def _reads_the_calendar(value: exp.Expr) -> bool:
    if isinstance(value, exp.Cast):
        return value.to.is_type("date", "time", "timestamp", "timestampntz")
    if isinstance(value, exp.Date | exp.DateFromParts | exp.CurrentDate):
        return True
    # The name of the function, and the unit that it is given first.
    text = value.sql(dialect="duckdb").lower() if isinstance(value, exp.Func) else ""
    call = re.match(r"(\w+)\((?:interval )?[\W\d]*(\w*)", text)
    if call and _TAKE_A_UNIT.fullmatch(call[1]):
        is_part = call[1].endswith(("extract", "part")) and call[2] in ("hour", "minute")
        return is_part or bool(_DAYS_OR_MORE.fullmatch(call[2]))
    return bool(call and _PARTS.fullmatch(call[1]))


def _is_local(value: exp.Expression, local: Collection[str]) -> bool:
    """Whether it is a date or a time without an offset."""
    if isinstance(value, exp.Paren | exp.Add | exp.Sub):
        return _is_local(value.this, local)
    if isinstance(value, exp.Column):
        return value.name.lower() in local
    return bool(_LOCAL_TIME.fullmatch(value.name)) if value.is_string else _reads_the_calendar(value)
