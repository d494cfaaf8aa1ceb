"""A SELECT that was written for DuckDB, in a server's SQL."""

import re
from itertools import count
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dyetest.common.errors import gist
from dyetest.common.sql import QueryError


def from_duckdb(select: str, dialect: str) -> str:
    """Raises QueryError if there is no translation. One that comes back may still be refused, or give other rows."""
    try:
        (query,) = sqlglot.parse(select, "duckdb")
        if not isinstance(query, exp.Query):
            raise QueryError("it is no SELECT")
        numbers = count()
        for function in reversed(list(query.find_all(exp.Func))):
            if (portable := _portable(function, dialect)) is not function:
                function.replace(portable)
        for cte in query.find_all(exp.CTE) if dialect != "postgres" else ():
            cte.set("materialized", None)
        for table in list(query.find_all(exp.Subquery)):
            if isinstance(table.parent, exp.From | exp.Join) and not table.alias:
                table.set("alias", exp.TableAlias(this=exp.to_identifier(f"dyetest_{next(numbers)}")))
        for asked in reversed(list(query.find_all(exp.In))) if dialect == "postgres" else ():
            _as_a_join(asked, f"dyetest_{next(numbers)}")
        return query.sql(dialect, unsupported_level=sqlglot.ErrorLevel.RAISE)
    except (SqlglotError, ValueError, RecursionError) as error:
        raise QueryError(gist(error)) from None


def _portable(function: Any, dialect: str) -> Any:
    if isinstance(function, exp.Cast) and function.to.is_type("int128"):
        function.set("to", exp.DataType.build("decimal(38, 0)"))
    if isinstance(function, exp.TryCast) and dialect == "postgres":
        return exp.Cast(this=function.this, to=function.to)  # It fails where DuckDB would give NULL.
    if amount := re.fullmatch(r"TO_(DAY|SECOND)S\((-?\d+)\)", function.sql("duckdb")):
        return exp.Interval(this=exp.Literal.string(amount[2]), unit=exp.var(amount[1]))
    return function


def _as_a_join(asked: exp.In, name: str) -> None:
    """PostgreSQL reads a large subquery again for each row, unless the IN is a plain filter."""
    select, values = asked.parent_select, asked.args.get("query")
    start = select and next((clause for clause in select.args.values() if isinstance(clause, exp.From)), None)
    if not (select and start and values) or isinstance(asked.parent, exp.Not | exp.Where):
        return
    if all(join.alias_or_name.startswith("dyetest_") for join in select.args.get("joins") or []):
        key, table = f"{name}_key", start.this.args["alias"].this if start.this.alias else start.this.this
        for star in (value for value in select.selects if isinstance(value, exp.Star)):
            star.replace(exp.Column(this=star.copy(), table=table.copy()))
        values.set("alias", exp.TableAlias(this=exp.to_identifier(name), columns=[exp.to_identifier(key)]))
        keys = exp.select(key).distinct().from_(values).subquery(name)
        select.join(keys, on=exp.column(key).eq(asked.this.copy()), join_type="left", copy=False)
        asked.replace(exp.paren(exp.column(key).is_(exp.null()).not_()))
