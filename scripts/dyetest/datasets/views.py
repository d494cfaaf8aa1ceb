"""The operations' results in a terminal."""

from itertools import groupby
from math import isfinite

from rich import box
from rich.bar import Bar
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from dyetest.datasets.results import Anomaly, Drift, Point, Profile, Validation


def _cell(value: object) -> Text:
    """Text, so that brackets in the data are never read as markup, nor control characters by the terminal."""
    if isinstance(value, float):
        text = f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    else:
        text = "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
    return Text("".join(char if char.isprintable() else repr(char)[1:-1] for char in text))


def _table(labels: list[str], figures: list[str], rows: list[list[object]]) -> Table:
    columns = [Column(name, justify="left" if name in labels else "right", overflow="fold") for name in labels + figures]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*map(_cell, row))
    return table


def show_profile(console: Console, profile: Profile) -> None:
    console.print(_cell(f"{profile.dataset}: {profile.rows:,} rows"))
    figures = ["nulls", "distinct", "min", "max", "mean", "stddev"]
    rows = [[column.name, column.type, *(getattr(column, name) for name in figures)] for column in profile.columns]
    console.print(_table(["column", "type"], figures, rows))


def show_validation(console: Console, result: Validation) -> None:
    counts = f", {result.passing_records:,} pass, {result.failing_records:,} fail" if result.rules else ""
    summary = f"{result.dataset}: {result.total_records:,} records{counts}."
    console.print(_cell(f"{summary} Quality score {_rounded_down(result.quality_score)}."))
    if result.rules:
        rows: list[list[object]] = [
            [rule.name, rule.pass_count, rule.fail_count, _rounded_down(rule.pass_rate)] for rule in result.rules
        ]
        console.print(_table(["rule"], ["pass", "fail", "pass rate"], rows))
    if result.table_rules:
        rows = [[rule.name, "pass" if rule.passed else "FAIL"] for rule in result.table_rules]
        console.print("", _table(["rule on the whole table", "result"], [], rows))


def _rounded_down(rate: float | None) -> str:
    """One bad record in a million must not show as 1."""
    return "" if rate is None else f"{min(rate, 0.9999) if rate < 1 else rate:.4f}"


def show_drift(console: Console, found: list[Drift]) -> None:
    rows: list[list[object]] = [[one.kind, one.column, one.metric, one.baseline, one.observed] for one in found]
    console.print(_table(["drift in", "column", "metric"], ["baseline", "observed"], rows) if rows else "No drift.")


def show_trend(console: Console, points: list[Point]) -> None:
    if not points:
        console.print("No periods in that range.")
    for group, members in groupby(points, key=lambda point: point.group):
        series = [(point, point.value if point.value and isfinite(point.value) else 0.0) for point in members]
        low, high = min(0, *(value for _, value in series)), max(0, *(value for _, value in series))
        table = _table(["period"], ["value", ""], [])
        for point, value in series:
            bar = Bar(high - low or 1, min(value, 0) - low, max(value, 0) - low, width=40)
            table.add_row(point.period, _cell(point.value), bar)
        console.print(_cell(group), table, "")


def show_anomalies(console: Console, found: list[Anomaly]) -> None:
    rows: list[list[object]] = [
        [one.period, one.group, "no value" if one.observed is None else one.observed]
        + [one.expected_low, one.expected_high, one.score]
        for one in found
    ]
    figures = ["observed", "expected from", "to", "score"]
    console.print(_table(["period", "group"], figures, rows) if rows else "No anomalies in the periods with a history.")
