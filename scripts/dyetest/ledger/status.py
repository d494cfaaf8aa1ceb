"""`dyetest status`: the ledger's views of findings."""

from datetime import datetime
from decimal import Decimal
from itertools import groupby
from typing import Any

from dyetest.common.errors import listed
from dyetest.common.screen import Screen
from dyetest.dbt.commands import DbtCommands
from dyetest.dbt.warehouse import Rows, Warehouse

_SECTIONS = {
    "failures": "Tests that did not fully pass",
    "stale_datasets": "Stale datasets",
    "open_windows": "Open corruption windows",
    "quarantine": "In quarantine",
    "overrides": "Overrides",
    "debt": "Debt",
    "marks": "Suspect marks",
}
_HEADINGS = {
    "check_name": "check",
    "owner_team": "owner",
    "row_count": "rows",
    "sample_fraction": "sampled",
    "staleness_limit_minutes": "limit",
}


def status(dbt: DbtCommands) -> dict[str, Rows]:
    return dbt.read(findings)


def findings(warehouse: Warehouse) -> dict[str, Rows]:
    """Before the first build, all are empty."""
    views = [f"ledger_{name}" for name in ("states", *_SECTIONS)]
    is_unbuilt = warehouse.has(views[0]) and not all(map(warehouse.relation, views))
    found = {view: [] for view in views} if is_unbuilt else warehouse.call("ledger_findings", views=views)
    return {
        view.removeprefix("ledger_"): sorted(rows, key=lambda row: [_shown(*cell) for cell in row.items()])
        for view, rows in found.items()
    }


def show_status(found: dict[str, Rows]) -> None:
    screen = Screen()
    screen.heading("Datasets")
    screen.table(
        ["dataset", "tier", "owner", "version", "state", "last good", "partitions"],
        sorted(
            (_dataset_row(list(rows)) for _, rows in groupby(found["states"], lambda row: row["dataset"])),
            key=lambda row: (row[1], row[0]),
        ),
    )
    for name, title in _SECTIONS.items():
        if rows := _by_check(found[name]) if name == "marks" else found[name]:
            screen.heading(title)
            header = [_HEADINGS.get(column, column).replace("_", " ") for column in rows[0]]
            screen.table(header, ([_shown(*cell) for cell in row.items()] for row in rows))
    if empty := [title.lower() for name, title in _SECTIONS.items() if not found[name]]:
        screen.line("")
        screen.line(f"None of these: {', '.join(empty)}.")
    if found["marks"]:
        screen.line("To clear them: dbt run-operation dyetest.clear_mark --args '{check: NAME, reason: WHY}'")


def _dataset_row(rows: Rows) -> list[Any]:
    whole = next(row for row in rows if row["partition_key"] == "(all)")
    by_state: dict[str, list[str]] = {}
    for row in rows:
        if row is not whole:
            by_state.setdefault(row["state"], []).append(row["partition_key"])
    partitions = "; ".join(
        f"{len(keys)} {state}" if state == "good" or len(keys) == len(rows) - 1 else f"{state}: {listed(keys[::-1], 3)}"
        for state, keys in sorted(by_state.items(), key=lambda item: item[0] == "good")
    )
    owner = _shown("owner", whole["owner_team"])
    facts = [whole["version"], whole["state"], whole["last_good_version"]]
    return [whole["dataset"], whole["tier"], owner, *facts, partitions]


def _by_check(marks: Rows) -> Rows:
    """One line for all that a check marked at one time."""
    lines: dict[tuple[str, datetime, int], list[str]] = {}
    for mark in sorted(marks, key=lambda mark: (mark["marked_at"], mark["check_name"], mark["hops"])):
        key = mark["check_name"], mark["marked_at"], mark["age_days"]
        lines.setdefault(key, []).append(f"{mark['dataset']} ({mark['hops']})")
    return [
        {"check_name": check, "marked_at": time, "age_days": age, "datasets (hops)": ", ".join(datasets)}
        for (check, time, age), datasets in lines.items()
    ]


def _shown(column: str, value: object) -> str:
    if value is None:
        return "nobody" if column.startswith("owner") else ""
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if column in ("share_of_batch", "sample_fraction") and isinstance(value, Decimal | float | int):
        return f"{value:.1%}".replace(".0%", "%")
    return str(value)
