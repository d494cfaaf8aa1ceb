"""The faults that could happen to an input, given what its columns mean."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dyetest.common.column_names import MONEY
from dyetest.common.sql import as_text, literal, plain
from dyetest.harness.model.loaders import SeedLoader
from dyetest.harness.planning.columns import Column
from dyetest.harness.planning.roles import Roles
from dyetest.harness.planning.row_choices import EVERYWHERE, RowChoice, group_column, recent_days, row_choices_for

_COORDINATE = re.compile(r"(^|_)(lat|lon|lng|latitude|longitude)$", re.I)


@dataclass(frozen=True)
class Candidate:
    """A fault that has no rows yet."""

    kind: str
    row_choices: list[RowChoice]
    column: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    bites: str = "true"
    """The rows that it would change."""
    variant: str = ""
    only_where_it_bites: bool = False
    group: str | None = None
    """The column whose one value it strikes, if not the input's usual group."""


def candidates(roles: Roles) -> Iterator[Candidate]:
    anywhere = row_choices_for(roles)
    yield from _to_outages(roles, anywhere)
    yield from _to_rows(roles, anywhere)
    yield from _to_entities(roles)
    if len(money := [name for name in roles.money if name not in roles.skip_columns]) > 1:
        bites = f"{plain(money[0])} <> 0{_finite(roles.columns[money[0]])}"
        yield Candidate("scale", anywhere, money[0], {"factor": 100, "also": money[1:]}, bites, "money")
    for column in (column for column in roles.columns.values() if column.name not in roles.skip_columns):
        for kind, arguments, bites, variant in _to_values(roles, column):
            if arguments.get("other") not in roles.skip_columns:
                yield Candidate(kind, anywhere, column.name, arguments, bites, variant, variant == "for_null")
        if column.is_number and _COORDINATE.search(column.name):
            single = [row_choice for row_choice in anywhere if row_choice.size == "one"]
            yield Candidate("set_constant", single, column.name, {"value": "10"}, f"{plain(column.name)} <> 10", "far")
        yield from _to_schema(roles, column)


def _to_outages(roles: Roles, anywhere: list[RowChoice]) -> Iterator[Candidate]:
    days = recent_days(roles)
    groups = [choice for choice in anywhere if choice.in_group and choice.size == "all"]
    if roles.timed and group_column(roles):
        newest = [RowChoice("all", "recent", True)] * bool(days) + [RowChoice("all", "newest", True)]
        groups = list(dict.fromkeys(newest + groups))
    yield Candidate("drop_partition", groups)
    if roles.timed:
        parts = [RowChoice("half", "newest"), RowChoice("few", "newest"), RowChoice("many", "newest")]
        yield Candidate("late_rows", [*parts, RowChoice("one", "newest")])
        # A child that stops while its parent goes on.
        stops = [RowChoice("all", "recent")] * bool(days and roles.owner)
        yield Candidate("stale", [*stops, RowChoice("all", "newest")])
        yield Candidate(
            "drop_period", [p for p in anywhere if (p.size, p.when, p.in_group) == ("all", "middle", False)]
        )


def _to_entities(roles: Roles) -> Iterator[Candidate]:
    for name in dict.fromkeys(filter(None, [group_column(roles), roles.entity])):
        if (
            roles.period
            and roles.columns[name].family == "text"
            and name not in [*roles.references, *roles.skip_columns]
        ):
            since = [RowChoice("all", "since", True, draw) for draw in (1, 2)]
            yield Candidate("rename_entity", since, name, group=name)


def _to_rows(roles: Roles, anywhere: list[RowChoice]) -> Iterator[Candidate]:
    some = [
        row_choice for row_choice in anywhere if row_choice.size in ("one", "few", "many") and not row_choice.in_group
    ]
    yield Candidate("duplicate_rows", anywhere)
    yield Candidate("empty_load", [EVERYWHERE])
    yield Candidate("drop_rows", [row_choice for row_choice in some if row_choice.when != "newest"])
    if (period := roles.period) and (period.grain == "day" if period.column.family == "timestamp" else period.is_exact):
        whole = [p for p in anywhere if p.size == "all" and p.when and not p.in_group]
        yield Candidate("replay_rows", whole, arguments={"period": period.column.name})
    changeable = [roles.columns[name] for name in [*roles.measures, *roles.categories] if name not in roles.key]
    if roles.key and (column := next((c for c in changeable if c.distinct > 1 and c.family != "other"), None)):
        yield Candidate(
            "resend_changed", anywhere, column.name, bites=f"{plain(column.name)} is not null{_finite(column)}"
        )


def _to_schema(roles: Roles, column: Column) -> Iterator[Candidate]:
    row_choices = [EVERYWHERE, *([RowChoice("all", "newest")] if roles.period else [])]
    names = {name.lower() for name in roles.columns}
    renamed = next(name for n in range(2, len(names) + 3) if (name := f"{column.name}_v{n}").lower() not in names)
    yield Candidate("rename_column", row_choices, column.name, {"to": renamed})
    if len(roles.columns) > 1:
        yield Candidate("drop_column", [EVERYWHERE], column.name)
    if column.family != "text" and not roles.table.is_csv:
        yield Candidate("retype", row_choices[-1:], column.name, {"to": "varchar"})


_Change = tuple[str, dict[str, Any], str, str]
"""A kind, its arguments, the rows that it would change, and a word that tells it from its siblings."""


def _to_values(roles: Roles, column: Column) -> Iterator[_Change]:
    value = plain(column.name)
    if column.filled:
        yield "set_null", {}, f"{value} is not null", ""
    # In a CSV file, empty text is NULL.
    if (default := _default(column)) is not None and (default or not roles.table.is_csv):
        differs = f"{value} is distinct from {literal(default)}"
        if column.family == "text":
            differs = f"{as_text(value)} is distinct from {literal(default)}"
        has_nulls = column.filled < roles.rows
        yield "set_default", {"value": default}, f"{value} is null" if has_nulls else differs, "for_null" * has_nulls
        if has_nulls and column.filled and column.name in roles.measures:
            yield "set_default", {"value": default}, differs, ""
    if not column.filled:
        return
    if column.name in roles.references and (column.family in ("integer", "text") or column.type == "UUID"):
        yield "orphan", {}, f"{value} is not null", ""
    if column.is_time:
        yield from _to_times(column)
    elif column.is_epoch:
        yield "reformat_time", {"to": "iso"}, f"{value} is not null", ""
    elif column.name in roles.identifiers:
        yield from _to_keys(roles, column)
    elif column.name in roles.measures and column.is_number:
        yield from _to_measures(roles, column)
    elif column.name in roles.categories and column.family == "integer":
        yield "new_category", {"value": "97"}, f"{value} is distinct from 97", ""
    elif column.name in roles.categories and column.family == "text":
        yield "new_category", {}, f"{as_text(value)} is distinct from 'unheard_of'", ""
        yield "respell", {}, f"upper({as_text(value)}) <> lower({as_text(value)})", ""
    if column.family == "text" and not column.is_time:
        text, length = as_text(value), max(2, column.longest // 2)
        yield "add_whitespace", {}, f"{value} is not null", ""
        yield "truncate_text", {"length": length}, f"length({text}) > {length}", ""
        yield "garble_encoding", {}, f"strlen({text}) > length({text})", ""
    if other := _neighbour(roles, column):
        sides = [as_text(side) if column.family == "text" else side for side in (value, plain(other.name))]
        yield "swap_columns", {"other": other.name}, " is distinct from ".join(sides), ""


def _default(column: Column) -> str | None:
    if column.time_format:
        return datetime(1900, 1, 1).strftime(column.time_format)
    defaults = {"text": "", "date": "1900-01-01", "timestamp": "1900-01-01", "boolean": "false"}
    return "0" if column.is_number else defaults.get(column.family)


def _to_keys(roles: Roles, column: Column) -> Iterator[_Change]:
    text = as_text(plain(column.name))
    formats = {"padded": f"regexp_matches({text}, '[0-9]')", "prefixed": f"{text} is not null"}
    if column.family == "text":
        case = {"upper": f"{text} <> upper({text})", "lower": f"{text} <> lower({text})"}
        formats = case | {"unpadded": f"regexp_matches({text}, '^[^0-9]*0[0-9]')"} | formats
    elif column.family != "integer":
        return
    # dbt reads 007 in a seed as 7.
    loses_zeros = column.family == "integer" and isinstance(roles.table.loader, SeedLoader)
    for form, bites in formats.items():
        if not (form == "padded" and loses_zeros):
            yield "reformat_key", {"to": form}, bites, form
    if column.name in roles.key:
        yield "reformat_key", {"to": "padded", "resend": True}, formats["padded"], "resent"


def _to_measures(roles: Roles, column: Column) -> Iterator[_Change]:
    value = plain(column.name)
    non_zero = f"{value} <> 0{_finite(column)}"
    unit = 100 if MONEY.search(column.name) else 1000
    yield "scale", {"factor": unit}, non_zero, "up"
    yield "scale", {"factor": 1 / unit}, non_zero, "down"
    # A feed of whole numbers stays whole when its figures are off.
    whole = {"digits": 0} if column.family == "integer" else {}
    yield "scale", {"factor": 1.5, **whole}, non_zero, "half_more"
    yield "scale", {"factor": 0.25, **whole}, non_zero, "quarter"
    too_large = "9" * min(len(str(column.high).split(".")[0]) + 1, 18)
    for variant, constant in {"sentinel": "-999", "implausible": too_large}.items():
        yield "set_constant", {"value": constant}, f"cast({value} as double) <> {constant}", variant
    yield "set_constant", {"value": "12%"}, f"{value} is not null", "text"
    names = [name for name in roles.measures if roles.columns[name].is_number]
    if len(names) > 1:
        other = names[names.index(column.name) - 1]
        differs = f"cast({value} as double) is distinct from cast({plain(other)} as double)"
        yield "copy_column", {"other": other}, differs, ""
    yield "flip_sign", {}, non_zero, ""
    if column.family != "integer":
        yield "lose_precision", {"digits": 0}, f"{value} <> trunc({value}){_finite(column)}", ""
    elif (digits := max(len(str(end).lstrip("-")) for end in (column.low, column.high))) >= 3:
        dropped = min(digits - 2, 2)
        yield "lose_precision", {"digits": -dropped}, f"cast({value} as hugeint) % {10**dropped} <> 0", ""
    if roles.period and roles.is_series:
        yield "freeze", {"period": roles.period.column.name, "entity": roles.entity}, "true", ""


def _to_times(column: Column) -> Iterator[_Change]:
    form, time = column.time_format or "%Y-%m-%d", column.as_time
    if column.family == "timestamp" or (column.family == "date" and column.distinct > 1) or " %H" in form:
        yield "shift_time", {"hours": -5}, f"isfinite({time})", ""
    if form.startswith("%Y-%m-%d"):
        yield "shift_date", {"days": 365}, f"year({time}) between 1000 and 9000", ""
        yield "reformat_time", {"to": "month_first"}, f"isfinite({time})", ""
        yield (
            "swap_day_month",
            {},
            f"day({time}) <= 12 and day({time}) <> month({time}) and year({time}) between 1000 and 9999",
            "",
        )
    if column.family == "timestamp":
        yield "lose_precision", {}, f"{time} <> date_trunc('day', {time})", ""


def _neighbour(roles: Roles, column: Column) -> Column | None:
    """The next column that holds the same sort of thing, which an export could mistake for this one."""

    def sort_of(one: Column) -> tuple[object, ...]:
        return one.family, one.time_format, one.name in roles.measures, one.name in roles.identifiers

    later = list(roles.columns.values())[list(roles.columns).index(column.name) + 1 :]
    alike = (other for other in later[:4] if sort_of(other) == sort_of(column) and other.filled)
    return next(alike, None) if column.family != "other" else None


def _finite(column: Column) -> str:
    return f" and isfinite({plain(column.name)})" if column.family == "float" else ""
