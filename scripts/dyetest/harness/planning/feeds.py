"""Cutting related inputs into loads, as their rows arrived."""

from collections.abc import Set
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from dyetest.common.sql import Connection, as_text, count, literal, plain, quote
from dyetest.dbt.graph import Node
from dyetest.harness.changes.fields import closed
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.config import Config
from dyetest.harness.model.loads import Load
from dyetest.harness.planning.arrivals import (
    Arrival,
    arrival_of,
    is_update,
    lifetime_of,
    one_load_time,
    with_load_times,
)
from dyetest.harness.planning.ownership import find_owners
from dyetest.harness.planning.roles import Roles, infer_roles

OLDER_SHARE = 29 / 30
"""Where rows have no days, the newest load is what one day is of a month."""
_WEIGHT_OF_FACTS = 3
_INSTANT = timedelta(microseconds=1)
Cut = Any
"""A value of the lead's arrival. The rows below it have arrived."""


@dataclass
class Feed:
    """The incremental models that one input leads, and all the inputs that they read."""

    db: Connection
    lead: Roles
    arrivals: dict[str, Arrival | None]
    inputs: dict[str, Roles] = field(default_factory=dict)
    models: list[Node] = field(default_factory=list)

    @property
    def arrival(self) -> Arrival | None:
        return self.arrivals[self.lead.name]

    def of_lead(self, figure: str, where: str = "true") -> Any:
        """`figure` and `where` have {0} for the arrival."""
        assert self.arrival
        value, source = self.arrival.value, self.lead.table.source
        # A date in 9999 stands for none.
        is_real = f"year({value}) between 1900 and 2200" if self.arrival.is_time else "true"
        query = f"select {figure.replace('{0}', value)} from {source} where {is_real} and {where.replace('{0}', value)}"
        return self.db.execute(query).fetchall()[0][0]

    def at_share(self, share: float) -> Cut:
        """With about this share of the rows below it, and at least one."""
        second = self.of_lead("min({0})", f"{{0}} > {literal(self.of_lead('min({0})'))}")
        found = self.of_lead(f"quantile_disc({{0}}, {min(share + 0.5 / self.lead.rows, 1)})")
        return found if second is None else max(found, second)

    def before_the_newest(self, has_history: bool) -> Cut:
        period = self.lead.period
        if period and self.arrival and self.arrival.kind in ("load", "update", "event") and period.grain:
            start = self.of_lead("min({0})", period.newest)
            if start is not None and start > self.of_lead("min({0})"):
                return start
        if self.arrival and self.arrival.kind == "batch":
            return self.of_lead("max({0})")
        # Behind a landing table, all that is there is new.
        return self.of_lead("min({0})") if has_history else self.at_share(OLDER_SHARE)

    def before(self, cut: Cut, held: str = "false") -> Load:
        """`held` chooses rows of the lead that have not come yet, though they should have."""
        assert self.arrival
        rows = {}
        for name, roles in self.inputs.items():
            if arrived := self._arrived(roles, cut, held, frozenset()):
                select = f"select {self._as_it_was(roles, cut)} from {roles.table.source} where {arrived}"
                rows[name] = closed(self.db, roles.table, select)
        column = f"{self.lead.name}.{self.arrival.made_up_from or self.arrival.column.name}"
        column += f", with that as their {self.arrival.column.name}" * bool(self.arrival.made_up_from)
        if not self.arrival.is_time:
            some = count(self.db, f"({rows[self.lead.name]})")
            return Load(rows, f"the first {some:,} of {self.lead.rows:,} rows, in the order of {column}")
        when = str(cut).removesuffix(" 00:00:00")
        return Load(rows, f"the rows before {when} in {column}", self._instant(cut - _INSTANT))

    @cached_property
    def whole(self) -> Load:
        names = self.before(self.at_share(0)).rows if self.arrival else [self.lead.name]
        tables = {name: self.inputs[name].table for name in names}
        rows = {name: closed(self.db, table, f"select * from {table.source}") for name, table in tables.items()}
        if not (self.arrival and self.arrival.is_time):
            return Load(rows, "all rows")
        last = self.of_lead("max({0})")
        # A row with only a date may have come at any time of its day.
        end = last + (timedelta(hours=23, minutes=59) if last.time() == datetime.min.time() else timedelta(seconds=1))
        return Load(rows, "all rows", self._instant(end))

    def _arrived(self, roles: Roles, cut: Cut, held: str, seen: frozenset[str]) -> str | None:
        """A condition on its rows. None for an input that is whole from the start."""
        own, seen = self._own_arrival(roles), seen | {roles.name}
        if own is None:
            for column, (name, key) in roles.references.items():
                is_part = roles.owner.column == column if roles.owner else name == self.lead.name and not self._is_timed
                parent = self.inputs.get(name) if is_part and name not in seen else None
                if parent and (arrived := self._arrived(parent, cut, held, seen)):
                    return f"({_among(column, parent, key, f'not ({arrived})')}) is not true"
            return None
        conditions = [f"({own.value} < {literal(cut)}) is not false"]
        if own.is_a_last_change:
            conditions += [
                f"({created.as_time} < {literal(cut)} and {changed.as_time} >= {literal(cut)}) is true"
                for created, changed in lifetime_of(roles)
            ]
            # A row that others refer to was there before its last change.
            for child, column, key in self._children(roles):
                if child.name not in seen and (arrived := self._arrived(child, cut, held, seen)):
                    conditions.append(f"({_among(key, child, column, arrived)}) is true")
        return f"({' or '.join(conditions)})" + f" and ({held}) is not true" * (roles is self.lead)

    def _as_it_was(self, roles: Roles, cut: Cut) -> str:
        """Of a row that changes later, only the earlier time can be known. Its other values stay."""
        own = self._own_arrival(roles)
        if not (own and own.is_a_last_change and (self._children(roles) or lifetime_of(roles))):
            return "*"
        times = {column.name: column for column in roles.columns.values() if column is own.column or is_update(column)}
        then, values = f"timestamp {literal(cut - _INSTANT)}", []
        for name, column in times.items():
            value = f"if({column.as_time} >= {literal(cut)}, {column.from_time(then)}, {quote(name)})"
            values.append(f"{value} as {quote(name)}")
        return f"* replace ({', '.join(values)})"

    @property
    def _is_timed(self) -> bool:
        return bool(self.arrival and self.arrival.is_time)

    def _own_arrival(self, roles: Roles) -> Arrival | None:
        """If it can be compared with the lead's."""
        own, lead = self.arrivals[roles.name], self.arrival
        if roles is self.lead or not (own and lead):
            return own
        if not lead.is_time:
            return own if own.kind == lead.kind == "batch" and own.column.name == lead.column.name else None
        return own if own.is_time and roles.name not in self._dated_after_their_children else None

    @cached_property
    def _dated_after_their_children(self) -> set[str]:
        """Such as a customer who joined after their first order. That date says nothing about the row's arrival."""
        found = set()
        for name, roles in self.inputs.items():
            own = self.arrivals[name]
            for child, column, key in (
                self._children(roles)
                if own and (own.kind == "event" or own.made_up_from) and not own.is_a_last_change
                else []
            ):
                theirs = self.arrivals[child.name]
                assert own and theirs
                sides = (
                    f"(select {as_text(quote(link))} as link, cast({one.value} as date) as {day} from {source})"
                    for link, one, day, source in [
                        (key, own, "parent_day", roles.table.source),
                        (column, theirs, "child_day", child.table.source),
                    ]
                )
                if count(self.db, " join ".join(sides) + " using (link)", "child_day < parent_day"):
                    found.add(name)
        return found

    def _children(self, roles: Roles) -> list[tuple[Roles, str, str]]:
        """Those with a time of their own, each with its column and the key that it refers to."""
        return [
            (child, column, key)
            for child in self.inputs.values()
            for column, (parent, key) in child.references.items()
            if parent == roles.name != child.name and (own := self.arrivals[child.name]) and own.is_time
        ]

    def _instant(self, local: datetime) -> datetime:
        (seconds,) = self.db.execute("select epoch_us(cast(? as timestamptz))", [local]).fetchall()[0]
        return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=seconds)


def _among(column: str, other: Roles, theirs: str, where: str) -> str:
    return f"{as_text(quote(column))} in (select {as_text(quote(theirs))} from {other.table.source} where {where})"


def find_feeds(
    db: Connection, baseline: Baseline, inputs: dict[str, Roles], makes_up_times: bool = False
) -> list[Feed]:
    """The largest first."""
    topmost = {name: inputs[name] for name in baseline.topmost_inputs()}
    arrivals = {name: arrival_of(baseline, roles) for name, roles in topmost.items()}
    for name, roles in topmost.items():
        if makes_up_times and (made_up := with_load_times(db, roles, arrivals[name])):
            topmost[name], arrivals[name] = made_up
    feeds: dict[str, Feed] = {}

    def leader(roles: Roles) -> Roles:
        own, owner = arrivals[roles.name], roles.owner and topmost.get(roles.owner.roles.name)
        return leader(owner) if owner and not (own and own.is_time) else roles

    def standing(roles: Roles) -> tuple[bool, int]:
        return bool(arrivals[leader(roles).name]), roles.rows * (_WEIGHT_OF_FACTS if roles.is_fact else 1)

    for model in baseline.incremental_models():
        above = baseline.project.above([model.id])
        read = {name: roles for name, roles in topmost.items() if baseline.scope.inputs[name].ids & above}
        lead = leader(max(read.values(), key=standing))
        feed = feeds.setdefault(lead.name, Feed(db, lead, arrivals, {lead.name: lead}))
        feed.inputs |= read
        feed.models.append(model)
    for feed in feeds.values():
        # Rows of one load time can't be parted, and must not come before the rows that they refer to.
        stuck = (roles for name, roles in feed.inputs.items() if not arrivals[name] and one_load_time(roles))
        if any(
            arrivals.get(parent) for roles in stuck for parent, _ in roles.references.values() if parent in feed.inputs
        ):
            feed.arrivals = dict.fromkeys(arrivals)
    return sorted(feeds.values(), key=lambda feed: -feed.lead.rows)


def feeds_of(db: Connection, baseline: Baseline, config: Config, makes_up_times: bool = False) -> list[Feed]:
    inputs = infer_roles(db, baseline, config)
    find_owners(db, inputs)
    return find_feeds(db, baseline, inputs, makes_up_times)


def two_loads(db: Connection, baseline: Baseline, with_history: Set[str], config: Config) -> tuple[Load, Load]:
    """The inputs before their newest load, and with it. An input that several feeds share goes with the largest."""
    before: list[Load] = []
    feeds = [feed for feed in feeds_of(db, baseline, config) if feed.arrival]
    for feed in feeds:
        before.append(feed.before(feed.before_the_newest(any(model.id in with_history for model in feed.models))))
    after = [feed.whole for feed in feeds]
    return (
        Load(_merged(before), at=min((load.at for load in before if load.at), default=None)),
        Load(_merged(after), at=max((load.at for load in after if load.at), default=None)),
    )


def _merged(loads: list[Load]) -> dict[str, str]:
    return {name: select for load in reversed(loads) for name, select in load.rows.items()}


def note_newest_rows(feeds: list[Feed]) -> None:
    """For the leads that have no period. The condition names no value."""
    for lead, arrival in ((feed.lead, feed.arrival) for feed in feeds):
        if arrival and not lead.timed:
            column = plain(arrival.column.name)
            if arrival.kind == "batch":
                lead.newest_rows = f"{column} = (select max({column}) from {plain(lead.table.name)})"
            else:
                share = round(min(OLDER_SHARE + 0.5 / lead.rows, 1), 6)
                lead.newest_rows = (
                    f"{column} >= (select quantile_disc({column}, {share}) from {plain(lead.table.name)})"
                )
