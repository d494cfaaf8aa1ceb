"""Draws docs/incident.svg: what the anomaly method expects of a made-up feed that loses half of its rows for a month.

Usage: python scripts/benchmarks/incident_plot.py docs/incident.svg
"""

import random
import sys
from datetime import date, timedelta
from pathlib import Path

import duckdb

from dyetest.dbt.macros import package

FIRST_DAY = date(2026, 1, 5)
DAYS, SHOWN_FROM, BROKEN = 175, 77, range(112, 145)
WIDTH, HEIGHT, LEFT, TOP, BOTTOM, MOST_ROWS = 860, 300, 50, 40, 270, 1600
INK, RANGE, ALARM = "#24292f", "#cfe3f7", "#cf222e"
Day = tuple[int, float, float, float, bool]
"""Its number, its rows, the expected range, and whether it is an anomaly."""


def evaluated_days() -> list[Day]:
    chance, macros = random.Random(1), package()
    rows = [chance.gauss(1, 0.025) * (600 if n % 7 > 4 else 1000) * (0.5 if n in BROKEN else 1) for n in range(DAYS)]
    feed = f"(select date '{FIRST_DAY}' + n::int - 1 as day, x from unnest({rows}) with ordinality as feed (x, n))"
    query = f"""
        with series as ({macros.metric_series(feed, "day", "day", "sum(x)")})
        select step - min(step) over (), observed, expected_low, expected_high, is_anomaly
        from ({macros.judge("series", "day")}) order by step
    """
    with duckdb.connect() as db:
        return db.execute(query).fetchall()[SHOWN_FROM:]


def x(day: float) -> int:
    return round(LEFT + (day - SHOWN_FROM + 0.5) / (DAYS - SHOWN_FROM) * (WIDTH - LEFT - 10))


def y(rows: float) -> int:
    return round(BOTTOM - min(max(rows, 0), MOST_ROWS) / MOST_ROWS * (BOTTOM - TOP))


def text(left: int, top: int, words: str, anchor: str = "middle", colour: str = INK) -> str:
    return f'<text x="{left}" y="{top}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def draw(days: list[Day]) -> str:
    wrong = [n for n, *_, is_anomaly in days if is_anomaly]
    shapes = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    for n, _, low, high, _ in days:
        corners = f"M{x(n - 0.5)} {y(low)}V{y(high)}H{x(n + 0.5)}V{y(low)}z"
        shapes.append(f'<path d="{corners}" fill="{RANGE}" shape-rendering="crispEdges"/>')
    line = " ".join(f"{x(n)},{y(rows)}" for n, rows, *_ in days)
    shapes.append(f'<polyline points="{line}" fill="none" stroke="{INK}"/>')
    shapes += [f'<circle cx="{x(n)}" cy="{y(rows)}" r="3" fill="{ALARM}"/>' for n, rows, *_ in days if n in wrong]
    shapes += [text(LEFT - 6, y(rows) + 4, f"{rows:,}", "end") for rows in range(0, MOST_ROWS, 500)]
    shapes += [text(x(n), BOTTOM + 20, str(FIRST_DAY + timedelta(n))) for n in range(SHOWN_FROM + 7, DAYS, 14)]
    shapes.append(text(LEFT, 20, "Rows a day (line), the expected range (blue) and anomalies (red)", "start"))
    note = f"red for {len(wrong)} days, open since {FIRST_DAY + timedelta(wrong[0])}"
    shapes.append(text(x((wrong[0] + wrong[-1]) / 2), y(100), note, colour=ALARM))
    size = f'viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *shapes, "</svg>\n"])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).write_text(draw(evaluated_days()), encoding="utf-8")
