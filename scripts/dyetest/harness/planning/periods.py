"""The periods in which an input's rows arrive."""

import re
from dataclasses import dataclass
from statistics import median

from dyetest.common.column_names import NamePattern
from dyetest.common.sql import Connection, as_text, count, literal, plain, quote
from dyetest.harness.planning.columns import Column

_ENOUGH_ROWS = 5
_LAST_CHANGE = NamePattern(r"updat|modif|sync", re.I)
_GRAINS = ("day", "week", "month", "year")


@dataclass(frozen=True)
class Period:
    column: Column
    grain: str | None
    """None for periods that are not times, such as batch numbers."""
    is_exact: bool
    """Whether all rows of a period have the same value."""
    labels: list[str]
    """Oldest first."""

    @property
    def expression(self) -> str:
        if self.is_exact:
            return plain(self.column.name)
        time = self.column.as_time if self.column.time_format else plain(self.column.name)
        return f"cast(date_trunc('{self.grain}', {time}) as date)"

    @property
    def is_a_last_change(self) -> bool:
        return bool(_LAST_CHANGE.search(self.column.name))

    @property
    def newest(self) -> str:
        return self.holds(self.labels[-1], "=" if self.is_exact else ">=")

    def holds(self, label: str, operator: str = "=") -> str:
        return f"{self.expression} {operator} {literal(label)}"


def find_period(db: Connection, source: str, column: Column) -> Period | None:
    if not column.is_time:
        return _with_labels(db, source, Period(column, None, True, []))
    values = f"(select {column.as_time} as time, count(*) as n from {source} group by {quote(column.name)})"
    sizes, times = {}, count(db, values, "isfinite(time)")
    for grain in _GRAINS:
        query = f"select sum(n) from {values} where isfinite(time) group by date_trunc('{grain}', time)"
        sizes[grain] = [size for (size,) in db.execute(query).fetchall()]
    # Monthly values are also daily ones. The coarsest grain that tells them all apart is the true one.
    exact = [grain for grain in _GRAINS if len(sizes[grain]) == times]
    if (
        exact
        and times
        and column.sorts_by_time
        and (exact != ["day"] or column.is_unique or median(sizes["day"]) >= _ENOUGH_ROWS)
    ):
        return _with_labels(db, source, Period(column, exact[-1], True, []))
    usable = [grain for grain in _GRAINS if len(sizes[grain]) >= 3]
    full = [grain for grain in usable if median(sizes[grain]) >= _ENOUGH_ROWS]
    grain = (full[:1] or usable[-1:] or ["day"])[0]
    period = _with_labels(db, source, Period(column, grain, False, []))
    # A week that has only just begun is too small to stand for a delivery, so it counts with the one before.
    if period and len(period.labels) > 3 and count(db, source, period.newest) < median(sizes[grain]) / 2:
        period.labels.pop()
    return period


def _with_labels(db: Connection, source: str, period: Period) -> Period | None:
    real = f"isfinite({period.column.as_time})" if period.grain else f"{period.expression} is not null"
    values = f"(select distinct {period.expression} as label from {source} where {real})"
    period.labels.extend(
        label for (label,) in db.execute(f"select {as_text('label')} from {values} order by label").fetchall()
    )
    return period if len(period.labels) >= 2 else None
