"""What has happened to the landing tables that the served tables do not show yet."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from dyetest.dbt.warehouse import Rows, Warehouse

_SERVED = ("model.dyetest.rpt_region_month", "model.dyetest.rpt_region_mean")


@dataclass(frozen=True)
class Change:
    kind: Literal["load", "withdrawal", "release"]
    delivery: int
    source_file: str
    is_seen: bool
    """A build has read it, and did not get as far as the served tables."""


@dataclass(frozen=True)
class Backlog:
    changes: list[Change]
    is_partly_built: bool
    """Some stage is older than one that it reads, or was never built."""
    has_other_rows: bool
    """The landing table has more or fewer rows than the last build saw, whoever wrote or deleted them."""


def backlog(warehouse: Warehouse, files: Rows) -> Backlog:
    """`files` are the rows of landing.deliveries."""
    ledger = warehouse.relation("dyetest.dataset")
    datasets = warehouse.fetch(f"select dataset_id, built_at from {ledger} where not is_retired") if ledger else []
    built = {row["dataset_id"]: row["built_at"] or datetime.min for row in datasets}
    upstream = {served: _upstream(warehouse, served) & built.keys() for served in _SERVED}
    is_partial = any(
        built[parent] > built.get(node, datetime.min)
        for node in {*_SERVED}.union(*upstream.values())
        for parent in _upstream(warehouse, node) & built.keys()
    )
    seen_at = built.get("model.dyetest.meter_readings", datetime.min)
    served_at = min(seen_at, *(built.get(served, datetime.min) for served in _SERVED))
    releases = warehouse.relation("landing.releases")
    released = warehouse.fetch(f"select delivery, released_at from {releases}") if releases else []
    counted, parts = warehouse.relation("meter_deliveries"), []
    if counted:
        parts = warehouse.fetch(f"select delivery, status, sum(row_count) as n from {counted} group by 1, 2")
    statuses = {part["delivery"]: part["status"] for part in parts}
    changes = []
    for file in files:
        number, name = int(file["delivery"]), file["source_file"]
        if withdrawn_at := file["withdrawn_at"]:
            # By its number too, since the clocks of two machines may differ.
            is_seen = withdrawn_at < seen_at and statuses.get(number, "withdrawn") == "withdrawn"
            changes += [Change("withdrawal", number, name, is_seen)] * (not is_seen or withdrawn_at > served_at)
            continue
        if file["loaded_at"] > served_at:
            changes.append(Change("load", number, name, number in statuses))
        if (
            last := max((row["released_at"] for row in released if row["delivery"] == number), default=served_at)
        ) > served_at:
            changes.append(Change("release", number, name, last < seen_at))
    readings = warehouse.relation("landing.meter_readings")
    landed = warehouse.fetch(f"select count(*) as n from {readings}")[0]["n"] if readings else None
    return Backlog(changes, is_partial, landed is not None and landed != sum(part["n"] for part in parts))


def _upstream(warehouse: Warehouse, node: str) -> set[str]:
    found, waiting = set(), warehouse.parents(node)
    while waiting:
        if (parent := waiting.pop()) not in found:
            found.add(parent)
            waiting += warehouse.parents(parent)
    return found
