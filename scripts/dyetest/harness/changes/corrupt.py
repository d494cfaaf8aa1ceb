"""The SQL of each kind of fault: the input as a loader that evolves its schema would leave it."""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise

import duckdb

from dyetest.common.column_names import last_part
from dyetest.common.errors import ConfigError, gist
from dyetest.common.sql import NUMBERS, Connection, as_text, count, family, find_column, literal, quote
from dyetest.harness.changes.fields import (
    Field,
    Path,
    closed,
    fields_of,
    is_typed,
    opened,
    rewritten,
    value_at,
    with_fields,
)
from dyetest.harness.changes.own_sql import apply_own_sql
from dyetest.harness.changes.rows import HIT, POSITION, ChosenRows, Corruption
from dyetest.harness.changes.text_forms import typed
from dyetest.harness.changes.values import VALUES
from dyetest.harness.model.baseline import Table
from dyetest.harness.model.config import Fault

_TYPED: dict[str, tuple[str, ...]] = dict.fromkeys(["scale", "flip_sign", "running_total"], ("number",))
_TYPED |= dict.fromkeys(["shift_time", "shift_date", "swap_day_month"], ("time",))
_TYPED |= dict.fromkeys(["lose_precision", "resend_changed"], ("number", "time"))
"""The kinds that compute with a value, and what they take it for."""


def corrupt(db: Connection, table: Table, fault: Fault, inputs: Mapping[str, Table] | None = None) -> Corruption:
    """Raises ConfigError when the fault does not fit the input. Its `where` may read the other `inputs`."""
    named = _names_in(fault)
    table, inputs = opened(db, table, named), {name: opened(db, one, named) for name, one in (inputs or {}).items()}
    try:
        return _corrupt(db, table, fault, inputs)
    except ConfigError as error:
        problem = str(error)
    except duckdb.Error as error:
        problem = _bad_where(db, table, fault, inputs) or gist(error)
    raise ConfigError(f"Fault '{fault.name}' on {fault.input}: {problem}")


def chosen_rows(db: Connection, table: Table, fault: Fault, inputs: Mapping[str, Table]) -> int:
    named = _names_in(fault)
    others = {name: opened(db, one, named) for name, one in inputs.items()}
    return ChosenRows(db, opened(db, table, named), fault.where, others).tally()[0]


def _names_in(fault: Fault) -> list[str]:
    quoted = re.findall(r'"([^"]*[.\[][^"]*)"', fault.where or "")
    return [*fault.columns, *filter(None, [fault.period, fault.entity]), *quoted]


def _corrupt(db: Connection, table: Table, fault: Fault, inputs: Mapping[str, Table]) -> Corruption:
    """Text that holds a number or a time is changed as one, and written back as it was."""
    takes = _TYPED.get(fault.kind, ())
    wanted = dict.fromkeys(fault.columns if takes else [], takes) | ({fault.period: ("time",)} if fault.period else {})
    as_typed = {}
    for name, sorts in wanted.items():
        column = find_column(table.columns, name)
        is_text = column and table.columns[column] == "VARCHAR"
        if column and is_text and (found := typed(db, table, column, "number" in sorts, "time" in sorts)):
            table, as_typed[name] = with_fields(table, [found]), found.name
    renamed = {key: as_typed.get(value, value) for key in ("column", "period") if (value := getattr(fault, key))}
    made = fault.model_copy(update=renamed | {"also": [as_typed.get(name, name) for name in fault.also or []]})
    inside = fields_of(table).get(find_column(table.columns, fault.column or "") or "")
    rows = ChosenRows(db, table, fault.where, inputs)
    if inside and fault.kind in ("rename_column", "drop_column", "retype"):
        corruption, changed = _reshape_field(rows, inside, fault), []
    else:
        corruption = _CORRUPTIONS.get(fault.kind, _change_values)(rows, made)
        changed = [
            find_column(table.columns, name) for one in (fault, made) for name in [*one.columns, one.period or ""]
        ]
    return Corruption(closed(db, table, corruption.select, list(filter(None, changed))), corruption.rows)


def _reshape_field(rows: ChosenRows, inside: Field, fault: Fault) -> Corruption:
    """A key is renamed or goes missing, or its value comes as another type."""
    table, (*parent, last) = rows.table, inside.path
    if is_typed(table.columns[inside.container]):
        raise ConfigError(f"The type of {inside.container} fixes its fields. Use another kind, such as set_null.")
    old, new = value_at(table, inside), str(fault.to)
    values: dict[Path, str | None] = {inside.path: None}
    if fault.kind == "rename_column" and isinstance(last, int):
        raise ConfigError(f"{inside.name} is an item of a list, which has no name to change.")
    if fault.kind == "rename_column":
        values = {(*parent, last_part(new)): old, **values}
    elif fault.kind == "retype":
        is_list = new.lower() == "list"
        values = {
            inside.path: f"json_array({old})"
            if is_list
            else f"to_json(cast({quote(inside.name)} as {_type(rows, new)}))"
        }
    container = quote(inside.container)
    is_changed = f"{quote(inside.name)} is not null and {old} is distinct from {values[inside.path] or 'null'}"
    return rows.rewrite(
        {inside.container: f"if({is_changed}, {rewritten(table, inside.container, values)}, {container})"}
    )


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


def _running_total(rows: ChosenRows, fault: Fault) -> Corruption:
    column, period = rows.column(fault.column, *NUMBERS), rows.column(fault.period)
    entity = f"partition by {quote(rows.column(fault.entity))} " if fault.entity else ""
    total = f"sum({quote(column)}) over ({entity}order by {quote(period)}, {POSITION})"
    return rows.rewrite({column: total}, windowed=True)


def _from_the_row_before(rows: ChosenRows, fault: Fault) -> Corruption:
    column = rows.column(fault.column)
    return rows.rewrite({column: f"lag({quote(column)}, 1, {quote(column)}) over (order by {POSITION})"}, windowed=True)


def _stuck_value(rows: ChosenRows, fault: Fault) -> Corruption:
    """The last row's, as that has had the least time to move on."""
    column = rows.column(fault.column)
    return rows.rewrite({column: f"arg_max({quote(column)}, {POSITION}) over ()"}, windowed=True)


def _shift_columns(rows: ChosenRows, fault: Fault) -> Corruption:
    names = [name for name in rows.columns if name not in fields_of(rows.table)]
    if (first := rows.column(fault.column)) not in names:
        raise ConfigError(f"{first} is a field, and this kind needs a column.")
    moved = names[names.index(first) :]
    return rows.rewrite({first: "null"} | {name: quote(before) for before, name in pairwise(moved)})


def _repeat_header(rows: ChosenRows, fault: Fault) -> Corruption:
    texts = rows.select({name: as_text(quote(name)) for name in rows.columns})
    return Corruption(f"{texts}\nunion all\nselect {', '.join(map(literal, rows.columns))}", 1)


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
    new = _type(rows, str(fault.to))
    chosen, total = rows.tally()
    # Counting the converted values shows a value that the new type can't hold now, and not in the middle of a run.
    rows.db.execute(f"select count(case when {HIT} then cast({value} as {new}) end) from {rows.marked}").fetchall()
    wide = new if chosen == total else _common_type(rows.db, own, new)
    if wide == own:
        return rows.rewrite({column: f"cast(cast({value} as {new}) as {own})"})
    mixed = f"case when {HIT} then cast(cast({value} as {new}) as {wide}) else cast({value} as {wide}) end"
    return Corruption(rows.select({column: mixed}), chosen)


def _type(rows: ChosenRows, name: str) -> str:
    try:
        return str(rows.db.sqltype(name))
    except duckdb.Error as error:
        raise ConfigError(f"`to: {name}` is not a DuckDB type. {gist(error)}") from None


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
    "running_total": _running_total,
    **dict.fromkeys(["displace", "reuse_key"], _from_the_row_before),
    "stuck_value": _stuck_value,
    "shift_columns": _shift_columns,
    "repeat_header": _repeat_header,
    "swap_columns": _swap_columns,
    "rename_column": _rename_column,
    "drop_column": _drop_column,
    "retype": _retype,
    "sql": lambda rows, fault: apply_own_sql(rows, str(fault.sql)),
}
