"""`dyetest status --html`: one page that works offline, and needs no script."""

import re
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
from dyetest.dbt.warehouse import Rows
from dyetest.meter.status.facts import Facts
from dyetest.meter.status.words import amount, decimals, month_name, percent

_MONTHS_SHOWN = 12


@dataclass(frozen=True)
class Month:
    period: str
    row: dict[str, Any] | None
    """Its row of rpt_region_month."""
    is_held: bool
    share_spread: float
    start: float
    length: float
    """Where its bar starts and how long it is, in percent of the chart. A negative total ends at zero."""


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
    environment.filters.update(
        percent=percent, month_name=month_name, number=amount, decimals=decimals, indexes=_indexes
    )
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
    spread = {(row["region"], row["unit"], row["period"]): row["share_spread"] for row in facts.spread}
    charts = {}
    for (region, unit), rows in sorted(series.items(), key=lambda item: str(item[0])):
        totals = {one: float(row["consumption"]) for one, row in rows.items()}
        lowest = min(0, *totals.values())
        scale = 100 / ((max(0, *totals.values()) - lowest) or 1)
        charts[region, unit] = [
            Month(
                one,
                rows.get(one),
                is_held=(region, one) in held,
                share_spread=float(spread.get((region, unit, one), 0)),
                start=(min(0, totals.get(one, 0)) - lowest) * scale,
                length=abs(totals.get(one, 0)) * scale,
            )
            for one in reversed(periods)
        ]
    return charts


def _indexes(reads: Rows) -> list[str]:
    """With every digit that was read, and as many decimals each. One that is no number stays as it came."""
    texts = [str(read["index"] or "") for read in reads]
    numbers = {text: Decimal(text) for text in texts if re.fullmatch(r"-?\d+(\.\d+)?", text)}
    places = max((len(text.partition(".")[2].rstrip("0")) for text in numbers), default=0)
    return [f"{numbers[text]:.{places}f}" if text in numbers else text for text in texts]
