"""`dyetest trace`: from a served value back to its readings, and from a reading forward."""

import csv
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

from dyetest.common.errors import ConfigError, unknown
from dyetest.common.screen import Screen
from dyetest.common.text import counted
from dyetest.dbt.commands import DbtCommands

_SAMPLE = "seeds/sample_readings.csv"


def trace_back(dbt: DbtCommands, project: Path, region: str, period: str | None, limit: int) -> dict[str, Any]:
    found: dict[str, Any] = dbt.call("trace_back", region=region, period=period, limit=limit)
    regions = found.pop("regions")
    if not found["cells"] and region not in regions:
        raise ConfigError(unknown("region", region, regions))
    if not found["cells"]:
        raise ConfigError(f"{region} has no total for {period}. --subscriber shows where a reading was lost.")
    found["reading_count"] = max((int(one.pop("reading_count")) for one in found["readings"]), default=0)
    _place_in_sample(project, found)
    return found


def trace_forward(dbt: DbtCommands, project: Path, subscriber: str, period: str) -> dict[str, Any]:
    found: dict[str, Any] = dbt.call("trace_forward", subscriber=subscriber, period=period)
    _place_in_sample(project, found)
    is_deleted, readings = found.pop("is_deleted"), found["readings"]
    if not readings:
        why = "retention deleted its period" if is_deleted else "no delivery has a row with this subscriber and period"
        return {"lost_at": "source", "reason": why, **found}
    # Of several rows, the one that came furthest speaks for the reading.
    stages = ["source", "screen", "dedupe", "consumption", None]
    furthest = max(readings[::-1], key=lambda one: stages.index(one["lost_at"]))
    return {"lost_at": furthest["lost_at"], "reason": furthest["reason"], **found}


def _place_in_sample(project: Path, found: dict[str, Any]) -> None:
    """A seed's table has no line numbers, but its file has."""
    if found.pop("is_sample"):
        with (project / _SAMPLE).open(encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(file)
            lines = {(row["subscriber"], row["period"]): rows.line_num for row in rows}
        for one in found["readings"]:
            one.update(source_file=_SAMPLE, source_line=lines.get((one["subscriber"], one["period"])))


def show_back(found: dict[str, Any]) -> None:
    screen, readings = Screen(), found["readings"]
    _table(screen, "Served mean", found["served"], "region", "mean_consumption", "unit")
    _table(screen, "Monthly totals", found["cells"], "cell", "consumption")
    _table(screen, "Readings", readings, "subscriber", "period", "index", "source_file", "source_line")
    if rest := found["reading_count"] - len(readings):
        screen.line(f"and {counted(rest, 'more reading')}. --limit 0 shows all.")
    if (until := found["archived_until"]) and any(cell["period"] <= until for cell in found["cells"]):
        screen.line(f"The totals up to {until} come from the archive. Retention deleted the readings behind them.")


def show_forward(found: dict[str, Any]) -> None:
    screen = Screen()
    columns = "delivery", "source_file", "source_line", "index", "lost_at", "reason"
    _table(screen, "Rows that arrived", found["readings"], *columns)
    _table(screen, "Consumption computed from it", found["feeds"], "period", "consumption", "cell")
    screen.line("")
    if found["lost_at"]:
        screen.line(f"Lost at the stage {found['lost_at']}: {found['reason']}.")
    else:
        screen.line("It passed every stage.")


def _table(screen: Screen, title: str, rows: Iterable[dict[str, Any]], *columns: str) -> None:
    if cells := [[_plain(row[column]) for column in columns] for row in rows]:
        screen.heading(title)
        screen.table([column.removeprefix("source_").replace("_", " ") for column in columns], cells)


def _plain(value: object) -> object:
    return f"{value.normalize():f}" if isinstance(value, Decimal) else value
