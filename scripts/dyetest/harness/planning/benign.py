"""Things producers do that are no fault. Where we can't be sure that an imitation is harmless, we make none."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import duckdb

from dyetest.common.column_names import NamePattern
from dyetest.common.sql import Connection, as_text, count, literal, quote
from dyetest.harness.changes.benign import Benign
from dyetest.harness.changes.fields import closed
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.planning.arrivals import arrival_of, is_update
from dyetest.harness.planning.growth import Growth
from dyetest.harness.planning.relatives import Relatives, Unsafe
from dyetest.harness.planning.roles import Roles
from dyetest.harness.planning.updates import labels_of, updated

_PART_OF_A_DATE = NamePattern(r"(^|_)(year|month|week|quarter|weekday)$", re.I)
_SHORT_LIST = 12


class BenignChanges:
    def __init__(self, db: Connection, baseline: Baseline, inputs: dict[str, Roles], seed: int) -> None:
        self._db, self._baseline, self._inputs, self._seed = db, baseline, inputs, seed
        self._relatives = Relatives(baseline, inputs)
        self._in_step: set[tuple[str, str]] = set()

    def changes(self, names: list[str]) -> Iterator[Benign]:
        """Each input starts with another change, so that a small budget sees them all."""
        makers = [self._new_period, self._retention, self._new_entity, self._new_column, self._row_order]
        for roles in (self._inputs[name] for name in names):
            with suppress(Unsafe, duckdb.Error):
                if roles.rows and "updated_rows" not in roles.skip_benign:
                    yield self._closed(self._updated_rows(roles))
        for turn in range(len(makers)):
            for position, name in enumerate(names):
                with suppress(Unsafe, duckdb.Error):
                    roles, maker = self._inputs[name], makers[(turn + position) % len(makers)]
                    if roles.rows and maker.__name__.removeprefix("_") not in roles.skip_benign:
                        yield self._closed(maker(roles))

    def _closed(self, change: Benign) -> Benign:
        selects = {name: closed(self._db, self._inputs[name].table, select) for name, select in change.selects.items()}
        return replace(change, selects=selects)

    def _new_column(self, roles: Roles) -> Benign:
        select = f"select *, 'new' as dyetest_new_column from {roles.table.source}"
        return Benign.of("new_column", roles.name, {roles.name: select}, roles.rows)

    def _row_order(self, roles: Roles) -> Benign:
        numbered = f"(select *, row_number() over () as dyetest_position from {roles.table.source})"
        select = (
            f"select * exclude (dyetest_position) from {numbered} order by hash(hash(dyetest_position, {self._seed}))"
        )
        return Benign.of("row_order", roles.name, {roles.name: select}, roles.rows)

    def _updated_rows(self, roles: Roles) -> Benign:
        """Only an incremental model or a snapshot can tell that a row has changed."""
        baseline, columns = self._baseline, roles.columns.values()
        reached = baseline.project.in_order(
            baseline.project.below(baseline.ids_of([roles.name])) & baseline.earlier.keys()
        )
        times, labels = [column for column in columns if is_update(column)], labels_of(roles)[:1]
        is_watched = labels and any(node.materialized == "snapshot" for node in reached)
        # Where the time is part of the key, a change comes as a row of its own.
        is_a_log = not roles.key or any(column.name in roles.key for column in times)
        if not (reached and (times or is_watched)) or is_a_log or self._relatives.is_bypassed(roles):
            raise Unsafe
        order, source = quote(times[0].name if times else roles.key[0]), roles.table.source
        oldest = f"{order} <= (select quantile_disc({order}, 0.1) from {source})"
        select = updated(roles, arrival_of(baseline, roles), oldest, labels)
        return Benign.of("updated_rows", roles.name, {roles.name: select}, count(self._db, source, oldest))

    def _timed_alike(self, roles: Roles, change: str) -> list[Roles]:
        """The inputs that move in step with this one. They change together, once."""
        if not roles.period or not self._relatives.is_independent(roles) or (change, roles.name) in self._in_step:
            raise Unsafe
        group = self._relatives.in_step_with(roles)
        self._in_step.update((change, member.name) for member in group)
        return group

    def _new_period(self, roles: Roles) -> Benign:
        group = self._timed_alike(roles, "new_period")
        growth = Growth(self._db, self._relatives)
        for member in group:
            assert member.period
            name = member.period.column.name
            if name in member.references or any(
                _PART_OF_A_DATE.search(other) for other in member.columns if other != name
            ):
                raise Unsafe
            growth.continue_in_time(member)
        return Benign.of("new_period", roles.name, growth.selects(), growth.rows, growth.in_the_future)

    def _new_entity(self, roles: Roles) -> Benign:
        entity = roles.entity or (roles.key[0] if len(roles.key) == 1 else None)
        if (
            not entity
            or entity in roles.references
            or roles.columns[entity].is_time
            or not self._relatives.is_independent(roles)
        ):
            raise Unsafe
        # One line of a ledger is not an entity, and may mean nothing without its fellows.
        if roles.measures and not roles.is_series and not self._relatives.below([roles]):
            raise Unsafe
        # A short list of names is an enumeration, and a test may rightly hold it closed.
        if roles.columns[entity].family == "text" and roles.columns[entity].distinct <= _SHORT_LIST:
            raise Unsafe
        if roles.entity and any(entity in other.columns for other in self._relatives.in_step_with(roles)[1:]):
            raise Unsafe
        newest = roles.period.newest if roles.period else "true"
        query = f"select {as_text(f'max({quote(entity)})')} from {roles.table.source} where {newest}"
        model = f"{quote(entity)} = {literal(self._db.execute(query).fetchall()[0][0])}"
        growth = Growth(self._db, self._relatives)
        growth.add_like(roles, f"{newest} and {model}", entity)
        return Benign.of("new_entity", roles.name, growth.selects(), growth.rows)

    def _retention(self, roles: Roles) -> Benign:
        group = self._timed_alike(roles, "retention")
        assert roles.period
        # A list of things, such as customers by the day they joined, is not aged out.
        if len(roles.period.labels) < 4 or not (roles.measures or roles.references or roles.is_series):
            raise Unsafe
        first_kept = roles.period.labels[len(roles.period.labels) // 4]
        doomed = {member.name: member.period.holds(first_kept, "<") for member in group if member.period}
        for child in self._relatives.below(group):
            if self._relatives.has_other_owner(child, set(doomed)):
                raise Unsafe
            doomed[child.name] = self._relatives.referring_to(child, doomed)
        sources = {name: self._inputs[name].table.source for name in doomed}
        for name in doomed:
            own = [column for column, (parent, _) in self._inputs[name].references.items() if parent == name]
            if own or count(self._db, sources[name], doomed[name]) == self._inputs[name].rows:
                raise Unsafe
        selects = {name: f"select * from {sources[name]} where ({doomed[name]}) is not true" for name in doomed}
        return Benign.of("retention", roles.name, selects, count(self._db, roles.table.source, doomed[roles.name]))
