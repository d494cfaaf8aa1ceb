"""The kinds that give one column another value, each as a SQL expression of the old one."""

from collections.abc import Callable

from dyetest.common.errors import ConfigError
from dyetest.common.sql import NUMBERS, as_text, count, family, literal, quote
from dyetest.harness.changes.rows import ChosenRows
from dyetest.harness.model.config import Fault

_DEFAULTS = {"text": "", "date": "1900-01-01", "timestamp": "1900-01-01", "boolean": "false"} | dict.fromkeys(
    NUMBERS, "0"
)
_DATED = r"^(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|1[0-2])"


def _multiply(rows: ChosenRows, column: str, factor: float) -> str:
    own, value = rows.columns[column], quote(column)
    if family(own) == "text":
        product = f"printf('%.15g', try_cast({value} as double) * {factor!r})"
        return f"coalesce({product}, {as_text(value)})"
    if family(own) != "float" and float(factor).is_integer():
        decimals = int(own.split(",")[1].rstrip(")")) if family(own) == "decimal" else 0
        if not count(rows.db, rows.table.source, f"abs(cast({value} as double) * {factor!r}) >= 1e{37 - decimals}"):
            return f"cast({value} as {f'decimal(38, {decimals})' if decimals else 'hugeint'}) * {int(factor)}"
    # Dividing is exact where multiplying by 0.001 is not.
    if 0 < abs(factor) < 1 and (1 / factor).is_integer():
        return f"cast({value} as double) / {1 / factor!r}"
    # Adding zero turns -0.0 into 0.0.
    return f"cast({value} as double) * {factor!r} + 0.0"


def _scale(rows: ChosenRows, column: str, fault: Fault) -> str:
    if fault.digits is None:
        return _multiply(rows, column, fault.factor or 0.0)
    return f"round({_multiply(rows, rows.column(column, *NUMBERS), fault.factor or 0.0)}, {fault.digits})"


def _typed(rows: ChosenRows, column: str, value: str) -> str:
    """A constant in the column's type if it can be read so, else as text."""
    own = rows.columns[column]
    if family(own) in NUMBERS and value.lstrip("-").replace(".", "", 1).isdigit():
        return value
    readable = family(own) != "text" and count(
        rows.db, "(select 1)", f"try_cast({literal(value)} as {own}) is not null"
    )
    return f"cast({literal(value)} as {own if readable else 'varchar'})"


def _set_default(rows: ChosenRows, column: str, fault: Fault) -> str:
    value = fault.value if fault.value is not None else _DEFAULTS.get(family(rows.columns[column]))
    if value is None:
        raise ConfigError(f"{rows.columns[column]} has no usual default. Give one as `value`.")
    return _typed(rows, column, value)


def _changed(rows: ChosenRows, column: str, fault: Fault) -> str:
    """A plausible other value, as a correction would bring."""
    kind, value = family(rows.columns[column]), quote(column)
    if kind == "integer":
        wide = f"cast({value} as hugeint)"
        return f"case when {wide} between -20 and 20 then {wide} + 1 else {wide} - {wide} // 10 end"
    if kind in NUMBERS:
        return f"cast({value} as double) * 0.5 + 1"
    if kind == "boolean":
        return f"not {value}"
    if kind in ("date", "timestamp"):
        return f"{value} + interval 1 day"
    # As queries, since a fault's SQL is shown.
    low, high = (f"(select {end}({as_text(value)}) from {rows.table.source})" for end in ("min", "max"))
    return f"case when {as_text(value)} = {low} then coalesce(nullif({high}, {low}), {low} || '2') else {low} end"


def _reformat_key(rows: ChosenRows, column: str, fault: Fault) -> str:
    text = as_text(quote(column))
    return {
        "upper": f"upper({text})",
        "lower": f"lower({text})",
        "padded": f"regexp_replace({text}, '([0-9]+)', '0\\1')",
        "unpadded": f"regexp_replace({text}, '^([^0-9]*)0+([0-9])', '\\1\\2')",
        "shortened": f"if(length({text}) > 1, left({text}, -1), {text})",
        "prefixed": f"'ID-' || {text}",
    }[str(fault.to)]


def _orphan(rows: ChosenRows, column: str, fault: Fault) -> str:
    """A key of the same look that nothing has."""
    own, value = rows.columns[column], quote(column)
    if own == "UUID":
        return f"cast(md5({as_text(value)}) as uuid)"
    if family(own) == "text":
        return f"{as_text(value)} || '999'"
    if family(own) not in NUMBERS:
        raise ConfigError(f"{column} is {own}, and this kind needs a number, text or UUID.")
    return f"cast({value} as {'hugeint' if family(own) == 'integer' else 'double'}) + 1000000007"


def _lose_precision(rows: ChosenRows, column: str, fault: Fault) -> str:
    if family(rows.columns[column]) == "timestamp":
        return f"cast(date_trunc('day', {quote(column)}) as {rows.columns[column]})"
    wide = "hugeint" if family(rows.columns[column]) == "integer" else rows.columns[column]
    if family(wide) == "decimal":
        wide = f"decimal(38,{wide.split(',')[1]}"
    return f"round(cast({quote(column)} as {wide}), {fault.digits or 0})"


def _miss_deletes(rows: ChosenRows, column: str, fault: Fault) -> str:
    """A flag stays off, and a time of deletion stays empty."""
    own, value = rows.columns[column], quote(column)
    return (
        f"if({value} is null, null, cast(0 as {own}))"
        if family(own) in ("boolean", "integer")
        else f"cast(null as {own})"
    )


def _respell(rows: ChosenRows, column: str, fault: Fault) -> str:
    text = as_text(quote(column))
    return f"case when {text} = upper({text}) then lower({text}) else upper({text}) end"


def _garble_encoding(rows: ChosenRows, column: str, fault: Fault) -> str:
    """UTF-8 read as Latin-1: each byte becomes a character, so plain ASCII is unharmed."""
    text = as_text(quote(column))
    pairs = f"regexp_extract_all(hex(encode({text})), '..')"
    garbled = f"array_to_string([chr(cast('0x' || dyetest_byte as integer)) for dyetest_byte in {pairs}], '')"
    return f"case when strlen({text}) > length({text}) then {garbled} else {text} end"


def _rename_entity(rows: ChosenRows, column: str, fault: Fault) -> str:
    text = as_text(quote(column))
    return f"case when {text} is not null then {literal(fault.to)} end" if fault.to else f"{text} || ' (new)'"


def _reformat_time(rows: ChosenRows, column: str, fault: Fault) -> str:
    kind, value = family(rows.columns[column]), quote(column)
    time = f"try_cast({value} as timestamp)"
    if kind == "integer":
        time = f"try(epoch_ms(cast({value} as bigint) * if(abs({value}) < 1e11, 1000, 1)))"
    if fault.to == "epoch":
        return f"coalesce({as_text(f'epoch_ms({time}) // 1000')}, {as_text(value)})"
    day = {"month_first": "%-m/%-d/%y", "day_first": "%d/%m/%Y", "iso": "%Y-%m-%d"}[str(fault.to)]
    has_hours = count(rows.db, rows.table.source, f"{time} <> date_trunc('day', {time})")
    return f"coalesce(strftime({time}, '{day}{' %H:%M:%S' * bool(has_hours)}'), {as_text(value)})"


def _shift_date(rows: ChosenRows, column: str, fault: Fault) -> str:
    own, value, shift = rows.columns[column], quote(column), f"to_days({fault.days})"
    if family(own) != "text":
        return f"cast({value} + {shift} as {own})"
    # What follows the date stays as it was written.
    text = as_text(value)
    return f"coalesce(strftime(try_cast(left({text}, 10) as date) + {shift}, '%Y-%m-%d') || substr({text}, 11), {text})"


def _shift_time(rows: ChosenRows, column: str, fault: Fault) -> str:
    own, value = rows.columns[column], quote(column)
    shift = f"to_seconds({round((fault.hours or 0) * 3600)})"
    if family(own) == "text":
        return f"coalesce({as_text(f'try_cast({value} as timestamp) + {shift}')}, {as_text(value)})"
    # A date is midnight, so a shift to the west lands on the day before.
    return f"cast({value} + {shift} as {own})"


def _swap_day_month(rows: ChosenRows, column: str, fault: Fault) -> str:
    own = rows.columns[column]
    swapped = f"regexp_replace({as_text(quote(column))}, '{_DATED}', '\\1-\\3-\\2')"
    return swapped if family(own) == "text" else f"cast({swapped} as {own})"


_TIMES = ("date", "timestamp", "text")

VALUES: dict[str, tuple[tuple[str, ...], Callable[[ChosenRows, str, Fault], str]]] = {
    "set_null": ((), lambda rows, column, fault: f"cast(null as {rows.columns[column]})"),
    "set_default": ((), _set_default),
    "set_constant": ((), _set_default),
    "copy_column": ((), lambda rows, column, fault: quote(rows.column(fault.other))),
    "scale": ((*NUMBERS, "text"), _scale),
    "flip_sign": ((*NUMBERS, "text"), lambda rows, column, fault: _multiply(rows, column, -1.0)),
    "lose_precision": ((*NUMBERS, "timestamp"), _lose_precision),
    "resend_changed": ((*NUMBERS, *_TIMES, "boolean"), _changed),
    "reformat_key": ((), _reformat_key),
    "miss_deletes": ((), _miss_deletes),
    "orphan": ((), _orphan),
    "new_category": ((), lambda rows, column, fault: _typed(rows, column, fault.value or "unheard_of")),
    "rename_entity": (("text",), _rename_entity),
    "respell": (("text",), _respell),
    "add_whitespace": (("text",), lambda rows, column, fault: f"{as_text(quote(column))} || ' '"),
    "truncate_text": (("text",), lambda rows, column, fault: f"left({as_text(quote(column))}, {fault.length})"),
    "garble_encoding": (("text",), _garble_encoding),
    "shift_time": (_TIMES, _shift_time),
    "shift_date": (_TIMES, _shift_date),
    "reformat_time": ((*_TIMES, "integer"), _reformat_time),
    "swap_day_month": (_TIMES, _swap_day_month),
}
"""For each kind, the families of type that it takes (none: any) and its expression."""
