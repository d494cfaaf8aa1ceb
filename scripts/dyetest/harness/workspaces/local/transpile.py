"""A server's SQL in DuckDB's. It raises an error wherever a value might be treated otherwise there."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dyetest.common.errors import gist
from dyetest.common.sql import Relation
from dyetest.harness.workspaces.local.constructs import unknown_construct

UNUSUAL = "an unusual value"
_DAY = r"[12]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
# The texts that every database converts alike. DuckDB itself refuses 31 February.
_PLAIN_TEXTS = {
    "integer": r"-?\d{1,9}",
    "number": r"-?\d{1,15}(\.\d{1,9})?",
    "date": _DAY,
    "time": _DAY + r"( ([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,3})?)?",
    "boolean": "true|false",
}
_NOT_ASCII = "strlen(cast({0} as varchar)) > length(cast({0} as varchar))"
_PRINTED_OTHERWISE = "regexp_matches(typeof({0}), '^(DOUBLE|FLOAT|DECIMAL|TIME|INTERVAL)') and {0} is not null"
_SORTED_ALIKE = r"[a-z0-9]*|\d{4}-\d\d(-\d\d([ T]\d\d:\d\d(:\d\d)?)?)?"
_MOST_NODES = 20_000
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
        if construct := unknown_construct(query, dialect):
            raise Unproven(f"it uses {construct}, which is not known to translate exactly")
        # Children first, since a guard copies what it guards.
        for node in reversed(list(query.walk())):
            _make_strict(node, dialect)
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
    match node:
        case exp.Div() | exp.Mod():
            _guard_division(node, dialect)
        case exp.StrToDate() | exp.StrToTime():
            pattern = node.args["format"].sql("duckdb")
            is_odd = f"strftime(try_strptime({{0}}, {pattern}), {pattern}) is distinct from {{0}} and {{0}} is not null"
            _guard(node.this, is_odd)
        case exp.Cast():
            _guard_cast(node)
        case exp.Lower() | exp.Upper() | exp.Trim():
            _guard(node.this, _NOT_ASCII)
        case exp.Like() | exp.ILike():
            for side in (node.this, node.expression) if isinstance(node, exp.ILike) else ():
                _guard(side, _NOT_ASCII)
            if dialect in _ESCAPE_WITH_A_BACKSLASH and not isinstance(node.parent, exp.Escape):
                node.replace(exp.Escape(expression=exp.Literal.string("\\"))).set("this", node)
        case exp.DPipe() | exp.Concat():
            for part in list(node.iter_expressions()):
                _guard(part, f"{_PRINTED_OTHERWISE} or typeof({{0}}) = 'BOOLEAN'")
        case exp.Round():
            _guard(node.this, _is_near_a_half(node.args.get("decimals")))
        case (
            exp.GT()
            | exp.GTE()
            | exp.LT()
            | exp.LTE()
            | exp.Between()
            | exp.Greatest()
            | exp.Least()
            | exp.Min()
            | exp.Max()
        ):
            _guard_order(list(node.iter_expressions()))
        case exp.Ordered() if node.parent and not isinstance(node.parent.parent, exp.Query):
            _guard_order([node.this])


def _guard_division(node: Any, dialect: str) -> None:
    if not node.args.get("safe"):
        _guard(node.expression, "{0} = 0")
    if node.args.get("typed") and dialect == "postgres":
        # A sum of bigints has decimals there, and a sum of integers has none. Here both are HUGEINT.
        for side in (node.this, node.expression):
            _guard(side, "typeof({0}) = 'HUGEINT'")
    if node.args.get("typed"):
        # DuckDB's // drops the remainder only if both are integers, as / does on this server.
        node.replace(exp.paren(exp.IntDiv(this=node.this, expression=node.expression), copy=False))


def _guard_order(values: list[Any]) -> None:
    """Collations agree only on plain text. A literal takes the type of what it is compared with."""
    has_odd_text = any(one.is_string and not re.fullmatch(_SORTED_ALIKE, one.name) for one in values)
    is_odd = "true" if has_odd_text else f"not regexp_full_match(cast({{0}} as varchar), '{_escaped(_SORTED_ALIKE)}')"
    for value in (one for one in values if not isinstance(one, exp.Literal | exp.Null | exp.Distinct)):
        _guard(value, f"typeof({{0}}) = 'VARCHAR' and {is_odd}")


def _is_near_a_half(decimals: Any) -> str:
    """A float's half is rounded up, or to even. DuckDB also has floats where a server divides exactly."""
    scaled = f"try_cast({{0}} as double) * pow(10, {decimals.sql('duckdb') if decimals else 0})"
    return f"(typeof({{0}}) in ('DOUBLE', 'FLOAT') and abs(abs({scaled} % 1) - 0.5) < 1e-9)"


def _guard_cast(cast: exp.Cast) -> None:
    to, text = cast.to, "cast({0} as varchar)"
    if to.is_type(*exp.DataType.TEXT_TYPES):
        # Some databases cut a text that is too long.
        is_odd = _PRINTED_OTHERWISE
        is_odd += "".join(f" or length({text}) > {size.name}" for size in to.expressions if size.name.isdigit())
    elif kind := _kind_of(to):
        is_odd = f"typeof({{0}}) = 'VARCHAR' and not regexp_full_match({text}, '{_escaped(_PLAIN_TEXTS[kind])}')"
        if kind == "integer" or (to.is_type("decimal") and to.expressions):
            is_odd += f" or {_is_near_a_half(to.expressions[1].this if to.expressions[1:] else None)}"
        if kind == "boolean":
            is_odd += f" or {text} not in ('true', 'false', '0', '1')"
    else:
        is_odd = "typeof({0}) = 'VARCHAR' and {0} is not null"
    if not isinstance(cast.this, exp.Literal | exp.Null):
        _guard(cast.this, is_odd)
    if to.is_type("decimal") and not to.expressions:
        # DuckDB's own has three decimals. Beside one of 38 digits, it would round those of other numbers.
        cast.set("to", exp.DataType.build("decimal(28, 9)"))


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


def _guard(value: Any, is_odd: str) -> None:
    """Puts in its place the same value, which raises an error where `is_odd` holds."""
    # A window's ORDER BY can't call error().
    raised = f"cast('{UNUSUAL}' || left(cast(dyetest_value is null as varchar), 0) as boolean)"
    guard = f"case when case when {is_odd.format('dyetest_value')} then {raised} else true end then dyetest_value end"
    guarded = sqlglot.parse_one(guard, dialect="duckdb").transform(
        lambda node: exp.paren(value) if isinstance(node, exp.Column) and node.name == "dyetest_value" else node
    )
    if sum(1 for _ in guarded.walk()) > _MOST_NODES:
        raise Unproven("its expressions are nested too deeply to be guarded")
    value.replace(guarded)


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
