"""A server's SQL in DuckDB's. It raises an error wherever a value might be treated otherwise there."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dyetest.common.errors import gist
from dyetest.common.sql import Relation

_DAY = r"[12]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
# The texts that every database converts alike. DuckDB itself refuses 31 February.
_PLAIN_TEXTS = {
    "integer": r"-?\d{1,9}",
    "number": r"-?\d{1,15}(\.\d{1,9})?",
    "date": _DAY,
    "time": _DAY + r"( ([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,3})?)?",
    "boolean": "true|false",
}
_ESCAPE_WITH_A_BACKSLASH = ("postgres", "redshift", "spark", "databricks", "bigquery")
_ANY_TYPE = (exp.Is, exp.Count, exp.Distinct, exp.Group, exp.Select, exp.Alias)
"""These take a value of any type on every database."""


class Unproven(Exception):
    """DuckDB may not give what the server does. The message says why."""


@dataclass(frozen=True)
class Transpiled:
    sql: str
    typed: frozenset[str] | None
    """In lower case, the columns whose type may decide whether the server accepts the query. None for all."""


def transpiled(sql: str, dialect: str, relations: Mapping[tuple[str, ...], Relation]) -> Transpiled:
    """`relations` has the local table for the schema and name, in lower case, of each on the server."""
    try:
        query = sqlglot.parse_one(sql, dialect=dialect or None)
        if not isinstance(query, exp.Query):
            raise Unproven("it is no SELECT")
        typed = _typed_columns(query)
        _point_at(query, relations)
        for node in reversed(list(query.find_all(exp.Cast, exp.Div, exp.Mod, exp.StrToDate, exp.StrToTime))):
            _make_strict(node, dialect)
        for like in list(query.find_all(exp.Like, exp.ILike)) if dialect in _ESCAPE_WITH_A_BACKSLASH else []:
            if not isinstance(like.parent, exp.Escape):
                escape = like.replace(exp.Escape(expression=exp.Literal.string("\\")))
                escape.set("this", like)
        return Transpiled(query.sql("duckdb", unsupported_level=sqlglot.ErrorLevel.RAISE), typed)
    except (SqlglotError, ValueError, RecursionError) as error:
        raise Unproven(f"it can't be transpiled: {gist(error)}") from None


def _point_at(query: exp.Query, relations: Mapping[tuple[str, ...], Relation]) -> None:
    ctes = {cte.alias.lower() for cte in query.find_all(exp.CTE)}
    for table in list(query.find_all(exp.Table)):
        if local := relations.get((table.db.lower(), table.name.lower())):
            if not table.alias:
                table.set("alias", exp.TableAlias(this=exp.to_identifier(table.name, quoted=True)))
            for part, name in (("catalog", local.database), ("db", local.schema), ("this", local.name)):
                table.set(part, exp.to_identifier(name, quoted=True))
        elif not isinstance(table.this, exp.GenerateSeries) and (table.db or table.name.lower() not in ctes):
            # DuckDB would take a quoted name for a file.
            raise Unproven(f"it reads {table.this.sql()}, which has no local copy")
    for column in query.find_all(exp.Column):
        column.set("db", None)
        column.set("catalog", None)


def _make_strict(node: Any, dialect: str) -> None:
    if isinstance(node, exp.Div | exp.Mod):
        if not node.args.get("safe"):
            node.set("expression", _unless(node.expression, "{} = 0"))
        if node.args.get("typed") and dialect == "postgres":
            # A sum of bigints has decimals there, and a sum of integers has none. Here both are HUGEINT.
            for side in ("this", "expression"):
                node.set(side, _unless(node.args[side], "typeof({0}) = 'HUGEINT'"))
        if node.args.get("typed"):
            # DuckDB's // drops the remainder only if both are integers, as / does on this server.
            node.replace(exp.IntDiv(this=node.this, expression=node.expression))
    elif isinstance(node, exp.StrToDate | exp.StrToTime):
        pattern = node.args["format"].sql("duckdb")
        is_odd = f"strftime(try_strptime({{0}}, {pattern}), {pattern}) is distinct from {{0}} and {{0}} is not null"
        node.set("this", _unless(node.this, is_odd))
    elif not isinstance(node.this, exp.Literal | exp.Null):
        _guard_cast(node)


def _guard_cast(cast: exp.Cast) -> None:
    to, text = cast.to, "cast({0} as varchar)"
    if to.is_type(*exp.DataType.TEXT_TYPES):
        # Each database has its own way to print these, and some cut a text that is too long.
        is_odd = "regexp_matches(typeof({0}), '^(DOUBLE|FLOAT|DECIMAL|TIME|INTERVAL)') and {0} is not null"
        is_odd += "".join(f" or length({text}) > {size.name}" for size in to.expressions if size.name.isdigit())
    elif kind := _kind_of(to):
        is_odd = f"typeof({{0}}) = 'VARCHAR' and not regexp_full_match({text}, '{_escaped(_PLAIN_TEXTS[kind])}')"
        if kind == "integer":
            # A float's half is rounded up, or to even.
            is_odd += " or (typeof({0}) in ('DOUBLE', 'FLOAT') and abs(try_cast({0} as double) % 1) = 0.5)"
        if kind == "boolean":
            is_odd += f" or {text} not in ('true', 'false', '0', '1')"
    else:
        is_odd = "typeof({0}) = 'VARCHAR' and {0} is not null"
    cast.set("this", _unless(cast.this, is_odd))
    if to.is_type("decimal") and not to.expressions:
        cast.set("to", exp.DataType.build("decimal(38, 9)"))  # DuckDB's own has three decimals.


def _kind_of(to: exp.DataType) -> str | None:
    kinds = {
        "integer": exp.DataType.INTEGER_TYPES,
        "number": exp.DataType.REAL_TYPES,
        "date": {exp.DataType.Type.DATE},
        "time": exp.DataType.TEMPORAL_TYPES,
        "boolean": {exp.DataType.Type.BOOLEAN},
    }
    return next((kind for kind, types in kinds.items() if to.this in types), None)


def _escaped(pattern: str) -> str:
    return pattern.replace("{", "{{").replace("}", "}}")


def _unless(value: Any, is_odd: str) -> Any:
    guard = f"case when {is_odd.format('dyetest_value')} then error('an unusual value') else dyetest_value end"
    return sqlglot.parse_one(guard, dialect="duckdb").transform(
        lambda node: exp.paren(value) if isinstance(node, exp.Column) else node
    )


def _typed_columns(query: exp.Query) -> frozenset[str] | None:
    is_natural = any(join.method == "NATURAL" for join in query.find_all(exp.Join))
    if is_natural or query.find(exp.SetOperation, exp.Pivot) or any(a.columns for a in query.find_all(exp.TableAlias)):
        return None
    typed = {name.name.lower() for join in query.find_all(exp.Join) for name in join.args.get("using") or []}
    renamed = []
    for column in query.find_all(exp.Column):
        select = column.parent_select
        is_passed_on = select is not None and (select.parent is None or _is_a_table(select.parent))
        if not (isinstance(column.parent, _ANY_TYPE) and is_passed_on):
            typed.add(column.name.lower())
        elif isinstance(column.parent, exp.Alias):
            renamed.append((column.name.lower(), column.parent.alias.lower()))
    while more := {name for name, alias in renamed if alias in typed} - typed:
        typed |= more
    return None if "*" in typed else frozenset(typed)


def _is_a_table(holder: Any) -> bool:
    """Not so for a subquery that is compared with something."""
    return isinstance(holder, exp.CTE) or (
        isinstance(holder, exp.Subquery) and isinstance(holder.parent, exp.From | exp.Join)
    )
