"""`dyetest status --html`: one page that works offline, and needs no script."""

from base64 import b64encode
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from hashlib import sha256
from importlib.resources import files
from typing import Any

import jinja2

from dyetest.common.answer import Answer
from dyetest.common.text import printable
from dyetest.meter.status.answer import month_name, percent
from dyetest.meter.status.facts import Facts

_MONTHS_SHOWN = 12


@dataclass(frozen=True)
class Month:
    period: str
    row: dict[str, Any] | None
    """Its row of rpt_region_month."""
    is_held: bool
    height: float
    """As a share of the highest month's total."""


def status_page(answer: Answer, facts: Facts | None) -> str:
    folder = files("dyetest.meter.status")
    style = folder.joinpath("page.css").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else "" if value is None else value,
    )
    environment.filters.update(percent=percent, month_name=month_name, number=_number, short=_short)
    return environment.from_string(folder.joinpath("page.html").read_text(encoding="utf-8")).render(
        answer=answer,
        facts=facts,
        charts=_charts(facts, answer.period) if facts else {},
        style=style,
        style_digest=b64encode(sha256(style.encode()).digest()).decode(),
        now=datetime.now(UTC),
    )


def is_status_page(start: bytes) -> bool:
    return start.lstrip().startswith(b"<!doctype html>") and b'<main>\n<section id="answer" class="' in start


def _charts(facts: Facts, period: str | None) -> dict[tuple[str, str], list[Month]]:
    """Every region has the same months, so that one with no total shows a gap."""
    known = {row["period"] for row in facts.totals} | ({period} if period else set())
    numbers = [int(one[:4]) * 12 + int(one[5:7]) - 1 for one in known]
    span = range(min(numbers), max(numbers) + 1)[-_MONTHS_SHOWN:] if numbers else []
    periods = [f"{number // 12:04}-{number % 12 + 1:02}" for number in span]
    held = {(part["region"], part["period"]) for part in facts.held_files}
    series: dict[tuple[str, str], dict[str, dict[str, Any]]] = {}
    for row in facts.totals:
        if row["period"] in periods:
            series.setdefault((row["region"], row["unit"]), {})[row["period"]] = row
    charts = {}
    for (region, unit), rows in sorted(series.items(), key=lambda item: str(item[0])):
        highest = max(row["consumption"] for row in rows.values())
        heights = {one: float(row["consumption"] / highest) for one, row in rows.items() if row["consumption"] > 0}
        charts[region, unit] = [
            Month(one, rows.get(one), (region, one) in held, heights.get(one, 0)) for one in periods
        ]
    return charts


def _number(value: Any) -> str:
    return "none" if value is None else f"{Decimal(str(value)).normalize():,f}"


def _short(value: Any) -> str:
    """In the four characters or so that fit above a bar on a phone."""
    size, suffix = next((one for one in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if abs(value) >= 0.9995 * one[0]), (1, ""))
    scaled = float(value) / size
    return f"{scaled:.{int(abs(scaled) < 9.95)}f}".removesuffix(".0") + suffix
