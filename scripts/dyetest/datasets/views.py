"""The dataset commands' results in a terminal."""

import sys
from collections.abc import Iterable, Sequence
from itertools import groupby
from math import isfinite

from dyetest.common.screen import Screen
from dyetest.common.text import counted
from dyetest.datasets.dataset import EMPTY
from dyetest.datasets.results import Anomaly, Drift, Point, Profile, Validation

_BAR_WIDTH = 40


def _shown(value: object) -> object:
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) else value


def _table(labels: list[str], figures: list[str], rows: Iterable[Sequence[object]]) -> None:
    Screen().table(labels + figures, ([_shown(value) for value in row] for row in rows), right=figures)


def show_profile(profile: Profile) -> None:
    Screen().line(f"{profile.dataset}: {counted(profile.rows, 'row')}")
    figures = ["nulls", "distinct", "min", "max", "mean", "stddev"]
    rows = [
        [one.name, "empty" if one.type == EMPTY else one.type, *(getattr(one, name) for name in figures)]
        for one in profile.columns
    ]
    _table(["column", "type"], figures, rows)


def show_validation(result: Validation) -> None:
    counts = f", {result.passing_records:,} passing, {result.failing_records:,} failing" if result.rules else ""
    score = _rate(result.quality_score)
    Screen().line(f"{result.dataset}: {counted(result.total_records, 'record')}{counts}. Quality score {score}.")
    if result.rules:
        rows = [(rule.name, rule.pass_count, rule.fail_count, _rate(rule.pass_rate)) for rule in result.rules]
        _table(["rule"], ["pass", "fail", "pass rate"], rows)
    if result.table_rules:
        Screen().line("")
        verdicts = [(rule.name, "pass" if rule.passed else "FAIL") for rule in result.table_rules]
        _table(["rule on the whole table", "result"], [], verdicts)


def _rate(rate: float | None) -> str:
    """One bad record in a million must not show as 1."""
    return "" if rate is None else f"{min(rate, 0.9999) if rate < 1 else rate:.4f}"


def show_drift(found: list[Drift]) -> None:
    if not found:
        return Screen().line("No drift.")
    rows = [(one.kind, one.column, one.metric, one.baseline, one.observed) for one in found]
    return _table(["drift in", "column", "metric"], ["baseline", "observed"], rows)


def show_trend(points: list[Point]) -> None:
    if not points:
        Screen().line("No periods in that range.")
    for group, members in groupby(points, key=lambda point: point.group):
        series = list(members)
        Screen().heading(group)
        bars = _bars([point.value if point.value and isfinite(point.value) else 0 for point in series])
        rows = [(point.period, _shown(point.value), bar) for point, bar in zip(series, bars, strict=True)]
        Screen().table(["period", "value", ""], rows, right=["value"])


def _bars(values: list[float]) -> list[str]:
    """Bars from zero, so that their lengths compare. Negative ones point left."""
    low, high = min(0, *values), max(0, *values)
    zero, *ends = (round((value - low) / (high - low or 1) * _BAR_WIDTH) for value in [0, *values])
    block = "█" if "utf" in (sys.stdout.encoding or "").lower() else "#"
    return [" " * min(zero, end) + block * abs(end - zero) for end in ends]


def show_anomalies(found: list[Anomaly]) -> None:
    if not found:
        return Screen().line("No anomalies in the periods that have enough history.")
    rows = [
        (
            one.period,
            one.group,
            one.open_since,
            "no rows or NULL" if one.observed is None else one.observed,
            one.expected_low,
            one.expected_high,
            one.score,
        )
        for one in found
    ]
    return _table(["period", "group", "open since"], ["observed", "expected from", "to", "score"], rows)
