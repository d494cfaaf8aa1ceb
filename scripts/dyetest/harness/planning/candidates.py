"""The faults that could happen to an input, given what its columns mean."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dyetest.common.column_names import MONEY, NamePattern
from dyetest.common.sql import as_text, literal, plain
from dyetest.harness.changes.fields import Field, fields_of, is_typed
from dyetest.harness.model.kinds import KINDS, SCHEMA
from dyetest.harness.model.loaders import SeedLoader
from dyetest.harness.planning.arrivals import lifetime_of
from dyetest.harness.planning.columns import Column
from dyetest.harness.planning.roles import Roles
from dyetest.harness.planning.row_choices import EVERYWHERE, RowChoice, group_column, recent_days, row_choices_for

_DELETED = NamePattern(r"delet|removed", re.I)
_STATUS = NamePattern(r"status|state$|stage|phase", re.I)
_COORDINATE = NamePattern(r"(^|_)(lat|lon|lng|latitude|longitude)$", re.I)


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

    @property
    def mostly_crashes(self) -> bool:
        """Then it needs no test, and one try tells all."""
        return KINDS[self.kind].gap == SCHEMA or self.kind == "reformat_time" or self.variant in ("text", "prefixed")


def candidates(roles: Roles) -> Iterator[Candidate]:
    anywhere = row_choices_for(roles)
    if roles.has_a_volume:
        yield from _to_outages(roles, anywhere)
    yield from _to_rows(roles, anywhere)
    yield from _to_entities(roles)
    yield from _to_files(roles, anywhere)
    if len(money := [name for name in roles.money if name not in roles.skip_columns]) > 1:
        bites = f"{roles.columns[money[0]].as_number} <> 0{_finite(roles.columns[money[0]])}"
        yield Candidate("scale", anywhere, money[0], {"factor": 100, "also": money[1:]}, bites, "money")
    fields = fields_of(roles.table)
    containers = {one.container for one in fields.values()}
    for column in (c for c in roles.columns.values() if c.name not in roles.skip_columns and roles.use.reads(c.name)):
        inside = fields.get(column.name)
        is_fixed = inside is not None and is_typed(roles.table.columns[inside.container])
        for kind, arguments, bites, variant in _to_values(roles, column):
            found = Candidate(kind, anywhere, column.name, arguments, bites, variant, variant == "for_null")
            # Any other change to the whole of a document only makes it unreadable.
            is_telling = kind == "set_null" or column.name not in containers
            is_possible = not (is_fixed and (found.mostly_crashes or kind == "reformat_key"))
            if is_telling and is_possible and arguments.get("other") not in roles.skip_columns:
                yield found
        yield from _valid_but_wrong(roles, column, anywhere) if column.name not in containers else ()
        if column.is_number and _COORDINATE.search(column.name):
            single = [row_choice for row_choice in anywhere if row_choice.size == "one"]
            yield Candidate("set_constant", single, column.name, {"value": "10"}, f"{plain(column.name)} <> 10", "far")
        if not is_fixed:
            yield from _to_field(roles, column, inside) if inside else _to_schema(roles, column)


def _valid_but_wrong(roles: Roles, column: Column, anywhere: list[RowChoice]) -> Iterator[Candidate]:
    name, value = column.name, plain(column.name)
    many = [choice for choice in anywhere if choice.size in ("many", "all") and not choice.in_group]
    if column.distinct < 2 and not _DELETED.search(name):
        return
    if _DELETED.search(name) and (column.family in ("boolean", "integer") or column.is_time):
        is_set = f"{value} is not null" if column.is_time else f"cast({value} as boolean)"
        yield Candidate("miss_deletes", [EVERYWHERE], name, bites=is_set)
    elif roles.key == [name] and not column.is_time:
        yield Candidate("reuse_key", [choice for choice in anywhere if choice.size in ("few", "many")], name)
    elif name in [*roles.measures, *roles.references]:
        yield Candidate("displace", many, name)
    is_of_a_lookup = not roles.is_fact and name in [*roles.categories, *roles.references]
    if is_of_a_lookup or (name in roles.categories and _STATUS.search(name)):
        yield Candidate("stuck_value", many, name)
    if roles.period and roles.is_series and name in roles.measures and column.is_figure:
        newest = [choice for choice in many if choice.when == "newest"]
        yield Candidate("running_total", newest, name, {"period": roles.period.column.name, "entity": roles.entity})
    for created in (created for created, changed in lifetime_of(roles) if changed is column):
        differs = f"{column.as_time} is distinct from {created.as_time}"
        yield Candidate("copy_column", many, name, {"other": created.name}, differs)


def _to_files(roles: Roles, anywhere: list[RowChoice]) -> Iterator[Candidate]:
    """For an input that is, or plainly was, a CSV file."""
    columns = [column for column in roles.columns.values() if column.name not in fields_of(roles.table)]
    if len(columns) > 2 and (roles.table.is_csv or all(column.family == "text" for column in columns)):
        yield Candidate("repeat_header", [EVERYWHERE])
        if (middle := columns[len(columns) // 2].name) not in roles.skip_columns:
            yield Candidate("shift_columns", anywhere, middle)


def _to_field(roles: Roles, column: Column, inside: Field) -> Iterator[Candidate]:
    """A document has no schema, so these crash nothing."""
    name, bites = column.name, f"{plain(column.name)} is not null"
    row_choices = [RowChoice("all", "newest") if roles.period else RowChoice("many")]
    yield Candidate("drop_column", row_choices, name, bites=bites)
    yield Candidate("retype", row_choices, name, {"to": "list"}, bites, "list")
    if column.family != "text":
        yield Candidate("retype", row_choices, name, {"to": "varchar"}, bites)
    if isinstance(inside.path[-1], str):
        yield Candidate("rename_column", row_choices, name, {"to": f"{inside.path[-1]}_v2"}, bites)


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
        if roles.is_events:
            yield Candidate("drop_rows", [RowChoice("all", "older")], variant="history")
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
    if roles.has_a_volume or (roles.is_referred_to and not roles.is_fact):
        yield Candidate("empty_load", [EVERYWHERE])
        yield Candidate("drop_rows", [row_choice for row_choice in some if row_choice.when != "newest"])
    if (period := roles.period) and (period.grain == "day" if _has_hours(period.column) else period.is_exact):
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
    if len(roles.columns) - len(fields_of(roles.table)) > 1:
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
    if (default := _default(roles, column)) is not None and (default or not roles.table.is_csv):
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
    elif column.name in roles.measures and column.is_figure:
        yield from _to_measures(roles, column)
    elif column.name in roles.categories and column.family == "integer":
        yield "new_category", {"value": "97"}, f"{value} is distinct from 97", ""
    elif column.name in roles.categories and column.family == "text":
        yield "new_category", {}, f"{as_text(value)} is distinct from 'unheard_of'", ""
        yield "respell", {}, f"upper({as_text(value)}) <> lower({as_text(value)})", ""
    if column.family == "text" and not (
        column.is_time or (column.is_figure and roles.use.casts_to_a_number(column.name))
    ):
        text, length = as_text(value), max(2, column.longest // 2)
        yield "add_whitespace", {}, f"{value} is not null", ""
        yield "truncate_text", {"length": length}, f"length({text}) > {length}", ""
        yield "garble_encoding", {}, f"strlen({text}) > length({text})", ""
    if other := _neighbour(roles, column):
        sides = [as_text(side) if column.family == "text" else side for side in (value, plain(other.name))]
        yield "swap_columns", {"other": other.name}, " is distinct from ".join(sides), ""


def _default(roles: Roles, column: Column) -> str | None:
    if column.time_format:
        return datetime(1900, 1, 1).strftime(column.time_format)
    defaults = {"text": "", "date": "1900-01-01", "timestamp": "1900-01-01", "boolean": "false"}
    is_number = column.is_number or (
        column.is_figure and (column.name in roles.measures or roles.use.casts_to_a_number(column.name))
    )
    return "0" if is_number else defaults.get(column.family)


def _to_keys(roles: Roles, column: Column) -> Iterator[_Change]:
    text = as_text(plain(column.name))
    formats = {"padded": f"regexp_matches({text}, '[0-9]')", "prefixed": f"{text} is not null"}
    formats["shortened"] = f"length({text}) > 1"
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
    value = column.as_number
    non_zero = f"{value} <> 0{_finite(column)}"
    unit = 100 if MONEY.search(column.name) else 1000
    yield "scale", {"factor": unit}, non_zero, "up"
    yield "scale", {"factor": 1 / unit}, non_zero, "down"
    # A feed of whole numbers stays whole when its figures are off.
    whole = {"digits": 0} if column.is_whole else {}
    yield "scale", {"factor": 1.5, **whole}, non_zero, "half_more"
    yield "scale", {"factor": 0.25, **whole}, non_zero, "quarter"
    too_large = "9" * min(len(str(column.high).split(".")[0]) + 1, 18)
    for variant, constant in {"sentinel": "-999", "implausible": too_large}.items():
        yield "set_constant", {"value": constant}, f"cast({value} as double) <> {constant}", variant
    yield "set_constant", {"value": "12%"}, f"{plain(column.name)} is not null", "text"
    names = [name for name in roles.measures if roles.columns[name].is_figure]
    if len(names) > 1:
        other = names[names.index(column.name) - 1]
        differs = f"cast({value} as double) is distinct from cast({roles.columns[other].as_number} as double)"
        yield "copy_column", {"other": other}, differs, ""
    yield "flip_sign", {}, non_zero, ""
    if not column.is_whole:
        yield "lose_precision", {"digits": 0}, f"{value} <> trunc({value}){_finite(column)}", ""
    elif (digits := max(len(str(end).lstrip("-")) for end in (column.low, column.high))) >= 3:
        dropped = min(digits - 2, 2)
        yield "lose_precision", {"digits": -dropped}, f"cast({value} as hugeint) % {10**dropped} <> 0", ""
    if roles.period and roles.is_series:
        yield "freeze", {"period": roles.period.column.name, "entity": roles.entity}, "true", ""


def _to_times(column: Column) -> Iterator[_Change]:
    form, time = column.time_format or "%Y-%m-%d", column.as_time
    if _has_hours(column) or (column.family == "date" and column.distinct > 1):
        yield "shift_time", {"hours": -5}, f"isfinite({time})", ""
    if form.startswith("%Y-%m-%d"):
        yield "reformat_time", {"to": "month_first"}, f"isfinite({time})", ""
    if "d" in form and form != "%Y%m%d":
        yield "shift_date", {"days": 365}, f"year({time}) between 1000 and 9000", ""
        yield (
            "swap_day_month",
            {},
            f"day({time}) <= 12 and day({time}) <> month({time}) and year({time}) between 1000 and 9999",
            "",
        )
    if _has_hours(column):
        yield "lose_precision", {}, f"{time} <> date_trunc('day', {time})", ""


def _neighbour(roles: Roles, column: Column) -> Column | None:
    """The next column that holds the same sort of thing, which an export could mistake for this one."""

    def sort_of(one: Column) -> tuple[object, ...]:
        return one.family, one.time_format, one.name in roles.measures, one.name in roles.identifiers

    later = list(roles.columns.values())[list(roles.columns).index(column.name) + 1 :]
    alike = (other for other in later[:4] if sort_of(other) == sort_of(column) and other.filled)
    alike = (other for other in alike if roles.use.reads(other.name))
    return next(alike, None) if column.family != "other" else None


def _has_hours(column: Column) -> bool:
    return column.family == "timestamp" or "%H" in (column.time_format or "")


def _finite(column: Column) -> str:
    return f" and isfinite({plain(column.name)})" if column.family == "float" else ""
