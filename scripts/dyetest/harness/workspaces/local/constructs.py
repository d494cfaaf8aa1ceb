"""The SQL that is known to mean the same in DuckDB, once transpile.py has guarded it. All else runs on the server.

scripts/tests/servers/test_translation.py holds these against PostgreSQL. Add a construct there before you add it here.
"""

from typing import Any

from sqlglot import exp

_QUERIES = """Select From Join Where Group Having Qualify With CTE Subquery Union Except Intersect Distinct Order
    Ordered Table TableAlias Alias Column Star Identifier Values Tuple Paren Window WindowSpec Filter"""
_VALUES = "Literal Null Boolean Var DataType DataTypeParam Cast Interval StrToDate StrToTime"
_CONDITIONS = """And Or Not EQ NEQ GT GTE LT LTE NullSafeEQ NullSafeNEQ Is In Between Exists Like ILike Escape
    Case If Coalesce Nullif Greatest Least"""
_NUMBERS = "Add Sub Mul Div Mod Neg Abs Round Floor Ceil"
_TEXTS = "DPipe Concat Lower Upper Length Trim Left Right Substring Replace MD5"
_TIMES = "Extract DateTrunc TimestampTrunc"
_AGGREGATES = "Count Sum Avg Min Max LogicalAnd LogicalOr RowNumber Rank DenseRank Lag Lead FirstValue LastValue"
_KNOWN = frozenset(" ".join([_QUERIES, _VALUES, _CONDITIONS, _NUMBERS, _TEXTS, _TIMES, _AGGREGATES]).split())
_UNITS = ("year", "quarter", "month", "day", "hour", "minute")
"""Weeks start on other days, and seconds have decimals on some databases."""


def unknown_construct(query: exp.Query, dialect: str) -> str | None:
    """The first that is not known, as a user would name it."""
    for node in query.walk():
        if type(node).__name__ not in _KNOWN or not _is_plain(node, dialect):
            return node.sql(dialect or None).strip().split("(")[0][:40] or node.key
    return None


def _is_plain(node: Any, dialect: str) -> bool:
    match node:
        case exp.Extract():
            return node.name.lower() in _UNITS
        case exp.DateTrunc() | exp.TimestampTrunc():
            return node.text("unit").lower() in _UNITS
        case exp.Interval():
            return node.this.name.isdigit() and node.text("unit").lower().removesuffix("s") in (*_UNITS, "second")
        case exp.Substring():
            return all(_is_positive(node.args[part]) for part in ("start", "length") if node.args.get(part))
        case exp.Left() | exp.Right():
            return _is_positive(node.expression)
        case exp.Trim():
            return not node.expression
        case exp.Greatest() | exp.Least() | exp.Concat():
            return dialect == "postgres"  # It skips NULL, as DuckDB does.
        case exp.Distinct():
            return not node.args.get("on")
        case exp.DataType():
            return not node.is_type("char", "nchar", "bpchar", "float", "interval") and not node.args.get("nested")
    return True


def _is_positive(node: Any) -> bool:
    return bool(isinstance(node, exp.Literal) and node.name.isdigit() and int(node.name) > 0)
