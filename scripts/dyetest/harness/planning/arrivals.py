"""Which column tells when an input's rows arrived."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from dyetest.common.column_names import NOT_AN_ARRIVAL, NamePattern
from dyetest.common.sql import Connection, count, quote
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.planning.columns import Column
from dyetest.harness.planning.roles import Roles

_LOADED = NamePattern(r"(^|_)(load|ingest|extract|emit|sync|batch|import)(ed|ted|ion)?(_|$)|^_sdc_|^_?etl_", re.I)
_UPDATED = NamePattern(r"updat|modif|changed", re.I)
_CREATED = NamePattern(r"creat|inserted", re.I)
_BATCH = re.compile(r"_?((dlt|etl)_)?(batch|load)_?(id|no|number)|delivery", re.I)


@dataclass(frozen=True)
class Arrival:
    column: Column
    kind: Literal["load", "update", "event", "batch", "id"]
    made_up_from: str | None = None
    """The column that stands in for load times that tell nothing."""

    @property
    def is_time(self) -> bool:
        return self.kind in ("load", "update", "event")

    @property
    def is_a_last_change(self) -> bool:
        """Whether a row may have been there before, with other values."""
        if self.made_up_from:
            return bool(_UPDATED.search(self.made_up_from))
        return self.kind == "update" or "sync" in self.column.name.lower()

    @property
    def value(self) -> str:
        return f"cast({self.column.as_time} as timestamp)" if self.is_time else quote(self.column.name)


def arrival_of(baseline: Baseline, roles: Roles) -> Arrival | None:
    """None if nothing tells, and for rows that all came in one load."""
    nodes = baseline.project.in_order(baseline.scope.inputs[roles.name].ids)
    columns = [column for column in roles.columns.values() if column.filled and column.filled >= 0.8 * roles.rows]
    times = [column for column in columns if column.is_time]

    def named_in(*texts: str | None) -> list[Column]:
        words = re.findall(r"\w+", " ".join(filter(None, texts)).lower())
        return [column for column in times if column.name.lower() in words]

    def by_name(column: Column) -> Arrival:
        return Arrival(column, "load" if _LOADED.search(column.name) else "update" if is_update(column) else "event")

    told = [by_name(column) for column in named_in(*(node.loaded_at for node in nodes))]
    told += [by_name(column) for column in times if _LOADED.search(column.name)]
    told += [Arrival(column, "batch") for column in columns if _BATCH.fullmatch(column.name) and not column.is_time]
    if roles.period and roles.has_hinted_period and not (told and told[0].column.distinct > 1):
        return by_name(roles.period.column) if roles.period.grain else Arrival(roles.period.column, "batch")
    if told:
        return told[0] if told[0].column.distinct > 1 else None
    events = [*named_in(*(node.event_time for node in nodes)), *([roles.period.column] if roles.period else [])]
    events += [column for column in times if not NOT_AN_ARRIVAL.search(column.name)]
    guesses = [by_name(column) for column in times if is_update(column)]
    guesses += [Arrival(column, "event" if column.is_time else "batch") for column in events]
    guesses += [Arrival(column, "id") for column in columns if column.is_epoch]
    guesses += [Arrival(roles.columns[name], "id") for name in roles.key if len(roles.key) == 1]
    guesses = [one for one in guesses if one.kind == "update" or not roles.is_a_calendar]
    return next((one for one in guesses if one.column.distinct > 1), None)


def one_load_time(roles: Roles) -> Column | None:
    """The loader's column, if all rows came in one load, as they have in a new database."""
    loaded = [column for column in roles.columns.values() if column.is_time and _LOADED.search(column.name)]
    return next((column for column in loaded[:1] if column.distinct == 1), None)


def with_load_times(db: Connection, roles: Roles, own: Arrival | None) -> tuple[Roles, Arrival] | None:
    """If its load times tell nothing, the input as if each row had been loaded when it last changed, or happened."""
    loaded = own.column if own and own.kind == "load" else one_load_time(roles)
    times = [column for column in roles.columns.values() if is_update(column) and column.distinct > 1]
    event = next(iter(times), roles.period.column if roles.period and roles.period.grain else None)
    if not (loaded and event) or loaded is event or roles.is_a_calendar:
        return None
    # Test data often has rows that were loaded before they were written. An event may lie ahead, but not most of them.
    source = roles.table.source
    last_load = loaded.as_time if times else f"(select max({loaded.as_time}) from {source})"
    if own and count(db, source, f"{last_load} + interval 1 day < {event.as_time}") <= (0 if times else roles.rows / 2):
        return None
    time = loaded.from_time(f"cast({event.as_time} as timestamp)")
    source = f"(select * replace ({time} as {quote(loaded.name)}) from {source})"
    return replace(roles, table=replace(roles.table, source=source)), Arrival(loaded, "load", event.name)


def lifetime_of(roles: Roles) -> list[tuple[Column, Column]]:
    """When a row was created and when it last changed, if the input tells both."""
    created = [column for column in roles.columns.values() if column.is_time and _CREATED.search(column.name)]
    return list(zip(created[:1], filter(is_update, roles.columns.values()), strict=False))


def is_update(column: Column) -> bool:
    return column.is_time and bool(_UPDATED.search(column.name))
