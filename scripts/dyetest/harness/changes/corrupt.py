"""The SQL of each kind of fault: the input as a loader that evolves its schema would leave it."""

from collections.abc import Callable, Mapping

import duckdb

from dyetest.common.errors import ConfigError, gist
from dyetest.common.sql import Connection, count, family, find_column, quote
from dyetest.harness.changes.own_sql import apply_own_sql
from dyetest.harness.changes.rows import HIT, POSITION, ChosenRows, Corruption
from dyetest.harness.changes.values import VALUES
from dyetest.harness.model.baseline import Table
from dyetest.harness.model.config import Fault


def corrupt(db: Connection, table: Table, fault: Fault, inputs: Mapping[str, Table] | None = None) -> Corruption:
    """Raises ConfigError when the fault does not fit the input. Its `where` may read the other `inputs`."""
    try:
        return _CORRUPTIONS.get(fault.kind, _change_values)(ChosenRows(db, table, fault.where, inputs or {}), fault)
    except ConfigError as error:
        problem = str(error)
    except duckdb.Error as error:
        problem = _bad_where(db, table, fault, inputs or {}) or gist(error)
    raise ConfigError(f"Fault '{fault.name}' on {fault.input}: {problem}")


def _bad_where(db: Connection, table: Table, fault: Fault, inputs: Mapping[str, Table]) -> str | None:
    try:
        ChosenRows(db, table, fault.where, inputs).tally()
    except duckdb.Error as error:
        curly = " Use straight quotes." if set(fault.where or "") & set("\u2018\u2019\u201c\u201d") else ""
        where = "its `where`" if fault.is_swept else f"`where: {fault.where}`"
        return f"{where} does not run.{curly} {gist(error)}"
    return None


def _drop(rows: ChosenRows, fault: Fault) -> Corruption:
    return rows.drop()


def _stale(rows: ChosenRows, fault: Fault) -> Corruption:
    if fault.period is None:
        return rows.drop()
    period = quote(rows.column(fault.period))
    newest = f"{period} = (select max({period}) from {rows.table.source}) and ({fault.where or 'true'}\n)"
    return ChosenRows(rows.db, rows.table, newest, rows.inputs).drop()


def _change_values(rows: ChosenRows, fault: Fault) -> Corruption:
    families, value = VALUES[fault.kind]
    columns = [rows.column(name, *families) for name in [fault.column, *(fault.also or [])]]
    resend = fault.kind == "resend_changed" or bool(fault.resend)
    return rows.rewrite({column: value(rows, column, fault) for column in columns}, resend=resend)


def _freeze(rows: ChosenRows, fault: Fault) -> Corruption:
    column, period = rows.column(fault.column), rows.column(fault.period)
    entity = f"partition by {quote(rows.column(fault.entity))} " if fault.entity else ""
    before = f"lag({quote(column)}, 1, {quote(column)}) over ({entity}order by {quote(period)}, {POSITION})"
    return rows.rewrite({column: before}, windowed=True)


def _replay_rows(rows: ChosenRows, fault: Fault) -> Corruption:
    """The chosen rows give way to those of the day, or period, before the first of them."""
    period = rows.column(fault.period)
    value, own = quote(period), rows.columns[period]
    day = f"cast({value} as date)" if family(own) == "timestamp" else value
    first = f"(select min({day}) from {rows.marked} where {HIT})"
    earlier = f"{day} = (select max({day}) from {rows.table.source} where {day} < {first})"
    moved = f"cast({value} + to_days(cast({first} - {day} as integer)) as {own})" if day != value else first
    if not count(rows.db, rows.table.source, earlier) and rows.tally()[0]:
        raise ConfigError(f"No row has an earlier {period} than the chosen ones. Choose a later period in `where`.")
    return rows.replace_with(f"({rows.select({period: moved}, rows.table.source, earlier)})")


def _swap_columns(rows: ChosenRows, fault: Fault) -> Corruption:
    one, other = rows.column(fault.column), rows.column(fault.other)
    return rows.rewrite({one: quote(other), other: quote(one)})


def _rename_column(rows: ChosenRows, fault: Fault) -> Corruption:
    column, new_name = rows.column(fault.column), str(fault.to)
    chosen, total = rows.tally()
    taken = find_column(rows.columns, new_name)
    if not new_name or (taken and not (taken == column and chosen == total)):
        raise ConfigError(f"`to` must be a name that no column has, and '{new_name}' is not.")
    if chosen == total:
        renamed = f"select * rename ({quote(column)} as {quote(new_name)}) from {rows.table.source}"
        return Corruption(renamed, chosen if new_name != column else 0)
    split = {
        column: f"case when not {HIT} then {quote(column)} end",
        new_name: f"case when {HIT} then {quote(column)} end",
    }
    return Corruption(rows.select(split), chosen)


def _drop_column(rows: ChosenRows, fault: Fault) -> Corruption:
    column = rows.column(fault.column)
    chosen, total = rows.tally()
    if chosen < total:
        return rows.rewrite({column: f"cast(null as {rows.columns[column]})"})
    if len(rows.columns) == 1:
        raise ConfigError(f"{column} is the only column. Use the kind empty_load.")
    return Corruption(rows.select({column: ""}), chosen)


def _retype(rows: ChosenRows, fault: Fault) -> Corruption:
    column = rows.column(fault.column)
    own, value = rows.columns[column], quote(column)
    try:
        new = str(rows.db.sqltype(str(fault.to)))
    except duckdb.Error as error:
        raise ConfigError(f"`to: {fault.to}` is not a DuckDB type. {gist(error)}") from None
    chosen, total = rows.tally()
    # Counting the converted values shows a value that the new type can't hold now, and not in the middle of a run.
    rows.db.execute(f"select count(case when {HIT} then cast({value} as {new}) end) from {rows.marked}").fetchall()
    wide = new if chosen == total else _common_type(rows.db, own, new)
    if wide == own:
        return rows.rewrite({column: f"cast(cast({value} as {new}) as {own})"})
    mixed = f"case when {HIT} then cast(cast({value} as {new}) as {wide}) else cast({value} as {wide}) end"
    return Corruption(rows.select({column: mixed}), chosen)


def _common_type(db: Connection, one: str, other: str) -> str:
    if "text" not in (family(one), family(other)):
        try:
            query = f"select typeof(coalesce(cast(null as {one}), cast(null as {other})))"
            return str(db.execute(query).fetchall()[0][0])
        except duckdb.BinderException:
            pass
    return "VARCHAR"


_CORRUPTIONS: dict[str, Callable[[ChosenRows, Fault], Corruption]] = {
    **dict.fromkeys(["drop_rows", "drop_partition", "drop_period", "empty_load", "late_rows"], _drop),
    "stale": _stale,
    "duplicate_rows": lambda rows, fault: rows.repeat(),
    "replay_rows": _replay_rows,
    "freeze": _freeze,
    "swap_columns": _swap_columns,
    "rename_column": _rename_column,
    "drop_column": _drop_column,
    "retype": _retype,
    "sql": lambda rows, fault: apply_own_sql(rows, str(fault.sql)),
}
