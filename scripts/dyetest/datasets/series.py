"""A metric by period: its trend, and its anomalies."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from dyetest.common.errors import ConfigError, listed
from dyetest.common.sql import literal
from dyetest.datasets.dataset import Dataset, compute
from dyetest.datasets.results import Anomaly, Point
from dyetest.dbt.macros import package


@dataclass(frozen=True)
class Series:
    data: Dataset
    metric: str
    grain: str
    sql: str

    @property
    def label(self) -> str:
        return str(self.data.macros.step_label("step", self.grain))

    @property
    def doing(self) -> str:
        return f"compute the metric {self.metric}"


def measure(data: Dataset, period: str, metric: str, by: str | Sequence[str], grain: str | None) -> Series:
    column, groups = data.column(period), [data.column(name) for name in ([by] if isinstance(by, str) else by)]
    doing = f"compute the metric {metric}"
    aggregate = data.evaluable(metric, doing)
    if not data.query(f"select ({aggregate}) from {data.relation} where false", doing):
        raise ConfigError(f"The metric {metric} is no aggregate. Write it like sum({metric}) or count(*).")
    written = data.as_written(column)
    inferred = data.macros.infer_grain(data.relation, written, column)
    grain = grain or data.query(inferred, f"read the periods in {period}")[0][0]
    # Two hours can have the same name when clocks change, and an offset moves no row to another day.
    column = column if grain == "hour" else written
    _check_periods(data, column, grain)
    rounding = data.macros.rounding_of(data.relation, aggregate, data.types)
    series = data.macros.metric_series(data.relation, column, grain, aggregate, groups, [rounding])
    return Series(data, metric, grain, series)


def _check_periods(data: Dataset, column: str, grain: str) -> None:
    step = data.macros.to_step(column, grain)
    unreadable = f"case when {step} is null then {data.macros.to_text(column)} end"
    query = f"select count(*), count(*) - count({step}), min({unreadable}) from {data.relation}"
    rows, lost, example = data.query(query, f"read the periods in {column}")[0]
    if not rows:
        raise ConfigError(f"{data.name} has no rows.")
    problem = f"no period can be read from {column} (such as {literal(example)})"
    if lost == rows:
        raise ConfigError(f"{data.name}: {problem}. A period is a date, a timestamp, or a month as YYYY-MM.")
    if lost:
        warnings.warn(f"{lost:,} of {rows:,} rows are left out: {problem}.", stacklevel=1)


def find_points(series: Series, start: str | None, end: str | None) -> list[Point]:
    first, last = _step_of(series, start, is_end=False), _step_of(series, end, is_end=True)
    if first is not None and last is not None and first > last:
        raise ConfigError(f"The start {start} is after the end {end}. Swap them.")
    query = f"""
        select group_value, {series.label}, observed from ({series.sql}) as series
        where step between {"step" if first is None else first} and {"step" if last is None else last}
        order by group_value, step
    """
    return [Point(group=row[0], period=row[1], value=row[2]) for row in series.data.query(query, series.doing)]


def _step_of(series: Series, bound: str | None, is_end: bool) -> int | None:
    """The step in which a month, a day or an hour begins or ends."""
    if bound is None:
        return None
    text, length = {7: (bound + "-01", "1 month"), 10: (bound, "1 day")}.get(len(bound), (bound, "1 second"))
    moment = f"try_cast({literal(text)} as timestamp)" + (f" + interval '{length} -1 second'" if is_end else "")
    if series.grain == "hour" and length == "1 second":
        moment = literal(text)  # It may have an offset.
    step: int | None = compute(f"select {package().to_step(moment, series.grain)}")[0][0]
    if step is None:
        raise ConfigError(f"Can't read '{bound}' as a period. Write it as YYYY-MM or YYYY-MM-DD.")
    return step


def find_anomalies(series: Series, sensitivity: float) -> list[Anomaly]:
    macros = series.data.macros
    # A group's newest period comes along if it could not be judged, so that silence is not taken for an all-clear.
    query = f"""
        with series as ({series.sql}), judged as ({macros.judge("series", series.grain, sensitivity)})
        select
            group_value, {series.label}, observed, expected_low, expected_high, score,
            {macros.step_label("open_since", series.grain)}, is_anomaly
        from judged
        where is_anomaly or (expected_low is null and step = (select max(step) from series))
        order by step, group_value
    """
    rows, now = series.data.query(query, series.doing), datetime.now(UTC).replace(microsecond=0)
    if young := [row[0] for row in rows if not row[-1]]:
        warnings.warn(
            f"Too little history to judge {listed(young)}: it takes four earlier periods with a value.", stacklevel=1
        )
    return [
        Anomaly(
            group=group,
            period=period,
            metric=series.metric,
            observed=observed,
            expected_low=low,
            expected_high=high,
            score=score,
            detected_at=now,
            open_since=open_since,
        )
        for group, period, observed, low, high, score, open_since, is_anomaly in rows
        if is_anomaly
    ]
