"""The series of loads that every project meets, and those that only try a model's tolerance."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time
from functools import cached_property

from dyetest.common.sql import find_column, literal, quote
from dyetest.harness.changes.fields import closed
from dyetest.harness.model.loads import Load, Series
from dyetest.harness.planning.feeds import OLDER_SHARE, Cut, Feed
from dyetest.harness.planning.updates import labels_of, updated

_RECENT = 3
_LATEST_DAYS = 30


class Schedule:
    def __init__(self, feed: Feed) -> None:
        self._feed, self._lead, self._whole = feed, feed.lead, feed.whole
        self._again = replace(feed.whole, says="the same rows again")

    def usual(self) -> Series:
        """One series with a pause, several periods in order, cuts in the middle of a day and a run with nothing new."""
        cuts = sorted({*self._pauses, *self._recent, *self._middays})
        return Series("several", [*map(self._feed.before, cuts), self._whole, self._again])

    def smallest_first(self) -> Iterator[Series]:
        yield Series("nothing_new", [self._whole, self._again])
        yield from (Series("next_period", [self._feed.before(cut), self._whole]) for cut in self._recent[-1:])
        yield from (Series("mid_day", [self._feed.before(cut), self._whole]) for cut in self._middays)
        yield from (Series("pause", [self._feed.before(cut), self._whole]) for cut in self._pauses)
        yield self.usual()

    def late(self, most_days: int) -> dict[int, Series]:
        """By how many days late they are, the rows of one day come only with the newest load."""
        arrival, found = self._feed.arrival, dict[int, Series]()
        if not arrival or len(self._days) < 2:
            return {}
        cut, value, row = self._days[-1], arrival.value, f"hash({', '.join(map(quote, self._lead.columns))})"
        # The newest row stays, or a filter on the greatest time would go back for the others.
        newest = f"(select max(({value}, {row})) from {self._lead.table.source} where {value} < {literal(cut)})"
        for day in reversed(self._days[:-1]):
            # A filter counts back from the newest loaded day, so a pause after that day makes no row later.
            days = (self._days[-2] - day).days + 1
            if days <= max(most_days, _LATEST_DAYS) or not found:
                held = f"cast({value} as date) = {literal(day.date())} and ({value}, {row}) < {newest}"
                rows = updated(self._lead, arrival, held, []) if arrival.kind == "load" else None
                first = self._feed.before(cut, held)
                but = " except its newest" * (days == 1)
                first = replace(first, says=f"{first.says}, without those of {day:%Y-%m-%d}{but}")
                if self._feed.of_lead("count(*)", held):
                    found[days] = Series("late", [first, self._with(rows, "all rows")])
        return found

    def other_tolerances(self) -> Iterator[Series]:
        lead, arrival = self._lead, self._feed.arrival
        if not arrival:
            return
        source, old = lead.table.source, f"{arrival.value} < {literal(self._feed.at_share(0.25))}"
        if columns := [name for name in [*lead.measures[:1], *labels_of(lead)[:1]] if name not in lead.key]:
            changed = self._with(updated(lead, arrival, old, columns), "the oldest rows with other values")
            yield Series("updates", [self._whole, changed])
        fewer = self._with(f"select * from {source} where ({old}) is not true", "all but the oldest rows")
        yield Series("deletes", [self._whole, fewer])
        declared = (name for model in self._feed.models if model.increment for name in model.increment.unique_key)
        keys = [find_column(lead.table.columns, name) or next(iter(lead.key), None) for name in declared]
        for key in [key for key in keys if key and key != arrival.column.name][:1]:
            is_newest = f"{arrival.value} = {literal(self._feed.of_lead('max({0})'))}"
            blank = f"select * replace (case when {is_newest} then null else {quote(key)} end as {quote(key)})"
            nulls = self._with(f"{blank} from {source}", f"all rows, of which the newest have no {key}")
            yield Series("null_keys", [nulls, replace(nulls, says=self._again.says)])

    def _with(self, rows: str | None, says: str) -> Load:
        lead = self._lead
        return replace(
            self._whole,
            rows={**self._whole.rows, **({lead.name: closed(self._feed.db, lead.table, rows)} if rows else {})},
            says=says,
        )

    @cached_property
    def _days(self) -> list[datetime]:
        """The start of each on which rows arrived."""
        if not (self._feed.arrival and self._feed.arrival.is_time):
            return []
        days = self._feed.of_lead("list(distinct cast({0} as date))")
        return sorted(datetime.combine(day, time()) for day in days)

    @cached_property
    def _recent(self) -> list[Cut]:
        if len(self._days) > 1:
            return self._days[1:][-_RECENT:]
        shares = (OLDER_SHARE**loads for loads in range(1, _RECENT + 1))
        return sorted({self._feed.at_share(share) for share in shares}) if self._feed.arrival else []

    @cached_property
    def _middays(self) -> list[Cut]:
        """Of the last two days that have rows of several times."""
        cuts = []
        for day in reversed(self._days[-_LATEST_DAYS:]):
            times = sorted(self._feed.of_lead("list(distinct {0})", f"cast({{0}} as date) = {literal(day.date())}"))
            cuts += [times[len(times) // 2]] * (len(times) > 1)
            if len(cuts) == 2:
                break
        return cuts

    @cached_property
    def _pauses(self) -> list[Cut]:
        if len(self._days) > 1:
            cuts = {self._days[max(len(self._days) // part, 1)] for part in (2, 4)}
        else:
            cuts = {self._feed.at_share(1 / part) for part in (2, 4) if self._feed.arrival}
        return sorted(cuts - set(self._recent[-1:]), reverse=True)
