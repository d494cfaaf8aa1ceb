"""Tests of the newest periods: their volume, their averages, their children and their age."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from dyetest.common.text import counted
from dyetest.dbt.macros import package
from dyetest.harness.planning.roles import Roles
from dyetest.harness.planning.row_choices import group_rank
from dyetest.harness.suggest.evidence import Evidence
from dyetest.harness.suggest.proposals import Proposal, sql_name, table_name

# Each limit, with the stricter one that the earlier periods must pass, to leave room for what is to come.
_SHARES_OF_USUAL = {0.8: 0.95, 0.65: 0.75, 0.5: 0.65, 0.3: 0.5, 0.1: 0.25}
_FACTORS = {1.3: 1.1, 2: 1.5, 3: 2, 5: 3, 10: 5}
_SHARES_WITH_CHILDREN = {0.9: 0.95, 0.75: 0.9, 0.5: 0.75}
_EVERY_PERIOD = 100_000
_LEAST_PERIODS = 8
_DAYS_TO_KNOW_THE_WEEK = 42
_PERIODS_TO_STOP_A_BUILD = {"day": 28, "week": 8, "month": 6}
_TOO_FEW_TO_MISS = 9
"""A period that usually has no more rows than this may be empty by chance, so the test would never fire."""
_MOST_GROUPS = 60
_MOST_MEASURES = 4
_MOST_DATES_KEPT = 14


class _Timeline:
    """An input's periods, as the package's tests take them."""

    def __init__(self, evidence: Evidence) -> None:
        period = evidence.roles.period
        assert period and period.grain
        column = period.column
        is_iso = (column.time_format or "%Y-").startswith("%Y-")
        self.grain, self.period = period.grain, sql_name(column.name) if is_iso else column.as_time
        self.arguments: dict[str, Any] = {"period": self.period, "grain": self.grain}
        self.arguments["day"] = f"cast({column.as_time if column.time_format else sql_name(column.name)} as date)"
        self.season = {"season": 1} if self.grain == "day" and len(period.labels) < _DAYS_TO_KNOW_THE_WEEK else {}
        self.on_that_weekday = " on that weekday" * (self.grain == "day" and not self.season)
        self.tried, macros = evidence.later_periods, package()
        self.is_proven = self.tried >= _PERIODS_TO_STOP_A_BUILD[self.grain]
        self.today = macros.to_step(f"date '{evidence.today}'", macros.finest_grain(self.grain))

    def replayed(self, rows: str, last_step: str, **arguments: Any) -> str:
        recent = package().recent_periods(rows, self.period, self.grain, last_step, _EVERY_PERIOD, **arguments)
        return f"({recent}) as recent"

    def proposal(
        self, name: str, test: str, label: str, says: str, column: str | None, arguments: dict[str, Any]
    ) -> Proposal:
        return Proposal(
            name, test, label, says, column, arguments, self.is_proven, periods_tried=self.tried, is_learned=True
        )


def has_history(roles: Roles) -> bool:
    period = roles.period
    return bool(
        period and roles.is_events and period.grain in _PERIODS_TO_STOP_A_BUILD and len(period.labels) >= _LEAST_PERIODS
    )


def for_outages(evidence: Evidence) -> Iterator[Proposal]:
    roles, timeline = evidence.roles, _Timeline(evidence)
    # One that has a single value today may have more next month.
    places = [c for c in roles.columns.values() if group_rank(roles, c) >= 3 and c.distinct <= _MOST_GROUPS]
    group = max(places, key=lambda column: (group_rank(roles, column), -column.distinct), default=None)
    groups = [group.name, None] if group else [None]
    volumes = (_volume(evidence, timeline, by, closed) for by in groups for closed in (False, True))
    yield from filter(None, [next(filter(None, volumes), None)])
    yield from _averages(evidence, timeline, groups)
    yield from _freshness(evidence, timeline)
    yield from _history(evidence, timeline)
    if roles.is_series and roles.entity:
        yield from _of_entities(roles, roles.entity, timeline)


def _volume(evidence: Evidence, timeline: _Timeline, group: str | None, has_closed_days: bool) -> Proposal | None:
    by = {"by": sql_name(group)} if group else {}

    def failures(rows: str, at_least: float) -> str:
        recent = timeline.replayed(rows, f"{timeline.today} - 1", **by, **timeline.season)
        return str(package().volume_shortfalls(recent, at_least, has_closed_days))

    # The test allows for chance in small counts, so a tighter limit would promise more than it does.
    groups = evidence.roles.columns[group].distinct if group else 1
    usual = max(evidence.roles.rows / (2 * timeline.tried), 1)
    limits = {share: twin for share, twin in _SHARES_OF_USUAL.items() if share <= 1 - 3 / usual**0.5}
    if usual / groups <= _TOO_FEW_TO_MISS:
        return None
    if (at_least := evidence.tightest(limits, failures)) is None:
        return None
    arguments = timeline.arguments | by | {"at_least": at_least} | timeline.season
    says = (
        f"Each of the newest {timeline.grain}s has at least {at_least:.0%} of the usual rows{timeline.on_that_weekday}"
    )
    says += f", for each {group}." if group else "."
    if has_closed_days:
        arguments["allow_empty_periods"] = True
        says += f" A {timeline.grain} with no rows at all counts as closed."
    return timeline.proposal(
        evidence.roles.name, "usual_volume", "volume" + f"_by_{group}" * bool(group), says, None, arguments
    )


def _averages(evidence: Evidence, timeline: _Timeline, groups: list[str | None]) -> Iterator[Proposal]:
    roles = evidence.roles
    for name in list(dict.fromkeys([*roles.money, *roles.measures]))[:_MOST_MEASURES]:
        found = []
        for group in groups if roles.columns[name].is_number else []:
            by = {"by": sql_name(group)} if group else {}

            def failures(rows: str, within: float, by: dict[str, str] = by, value: str = sql_name(name)) -> str:
                recent = timeline.replayed(rows, timeline.today, value=value, **by, **timeline.season)
                return str(package().unusual_averages(recent, within))

            if within := evidence.tightest(_FACTORS, failures):
                found.append((within, not group, group, by))
        for within, _, group, by in sorted(found, key=lambda one: one[:2])[:1]:
            says = (
                f"In each of the newest {timeline.grain}s, the average {name} is within a factor of {within:g} of the "
            )
            says += f"usual{timeline.on_that_weekday}" + (f", for each {group}." if group else ".")
            arguments = timeline.arguments | by | {"within": within} | timeline.season
            yield timeline.proposal(roles.name, "usual_average", f"{name}_average", says, name, arguments)


def keeping_up(child: Roles, parent: Evidence, to: str) -> Iterator[Proposal]:
    assert child.owner
    timeline, column, key = _Timeline(parent), child.owner.column, sql_name(child.owner.key)

    def failures(rows: str, at_least: float) -> str:
        checked = package().with_children(rows, key, child.table.source, sql_name(column))
        recent = timeline.replayed(checked, f"{timeline.today} - 1", value="has_child", season=1)
        return str(package().childless_periods(recent, at_least))

    if at_least := parent.tightest(_SHARES_WITH_CHILDREN, failures):
        parents = table_name(parent.roles.name)
        says = f"This table has not stopped loading: in each of the newest {timeline.grain}s, "
        says += f"at least {at_least:.0%} of {parents} have rows here."
        arguments = {"to": to, "field": key, **timeline.arguments, "at_least": at_least}
        found = timeline.proposal(child.name, "keeps_up_with", f"keeps_up_with_{parents}", says, column, arguments)
        yield replace(found, topic=f"rows of {child.name}")


def _freshness(evidence: Evidence, timeline: _Timeline) -> Iterator[Proposal]:
    """Its limit is the longest gap that the table has had. One that is stale today fails on clean data."""
    step = package().to_step(timeline.period, timeline.grain)
    steps = sorted(
        found
        for (found,) in evidence.db.execute(f"select distinct {step} from {evidence.all_rows}").fetchall()
        if found
    )
    gaps = [later - earlier for earlier, later in pairwise(steps[len(steps) // 2 :])]
    if gaps and (max_age := max(gaps)) <= 7:
        says = f"The newest rows are at most {counted(max_age, timeline.grain)} old."
        fresh = timeline.proposal(
            evidence.roles.name, "is_fresh", "is_fresh", says, None, timeline.arguments | {"max_age": max_age}
        )
        yield replace(fresh, is_certain=False)


def _history(evidence: Evidence, timeline: _Timeline) -> Iterator[Proposal]:
    """Its limit leaves room for a retention period."""
    day = timeline.arguments["day"]
    if (least := min((evidence.figure(f"count(distinct {day})") or 0) // 2, _MOST_DATES_KEPT)) > 1:
        says = f"The table has rows of at least {least} dates, so that a load has not replaced its history."
        arguments = {"conditions": [f"count(distinct {day}) >= {least}"]}
        yield timeline.proposal(evidence.roles.name, "satisfies_overall", "keeps_its_history", says, None, arguments)


def _of_entities(roles: Roles, entity: str, timeline: _Timeline) -> Iterator[Proposal]:
    """For a table with a row for each entity and period. With no `latest`, the clean build replays every period."""
    arguments, grain = timeline.arguments | {"by": sql_name(entity)}, timeline.grain
    found: list[tuple[str, str, str, str | None, dict[str, Any]]] = [
        (
            "no_gaps",
            f"no_{entity}_is_missing",
            f"No {entity} that had a row in one {grain} is missing in the next.",
            None,
            {},
        )
    ]
    found += [
        ("change_anomalies", f"{name}_{label}", f"No {entity}'s {name} {says}.", name, {"never": never})
        for name in roles.measures
        for label, says, never in [
            ("rises_steadily", "falls, jumps or stands still", ["fall", "leap", "stall"]),
            ("never_falls", "falls or jumps", ["fall", "leap"]),
        ]
    ]
    for test, label, says, column, more in found:
        yield replace(timeline.proposal(roles.name, test, label, says, column, arguments | more), is_certain=False)
