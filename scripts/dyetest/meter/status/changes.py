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
    is_empty: bool = False


def backlog(warehouse: Warehouse, files: Rows) -> Backlog:
    """`files` are the rows of landing.deliveries."""
    datasets = warehouse.rows("select dataset_id, built_at from {dataset} where not is_retired", "dyetest.dataset")
    built = {row["dataset_id"]: row["built_at"] or datetime.min for row in datasets}
    seen_at = built.get("model.dyetest.meter_readings", datetime.min)
    served_at = min(seen_at, *(built.get(served, datetime.min) for served in _SERVED))
    parts = warehouse.rows(
        "select delivery, status, sum(row_count) as n from {meter_deliveries} group by 1, 2", "meter_deliveries"
    )
    statuses = {part["delivery"]: part["status"] for part in parts}
    releases = warehouse.rows("select delivery, released_at from {releases} order by released_at", "landing.releases")
    released_at: dict[int, datetime] = {row["delivery"]: row["released_at"] for row in releases}
    changes = []
    for file in files:
        number, name = int(file["delivery"]), file["source_file"]
        if withdrawn_at := file["withdrawn_at"]:
            # By its status too, since the clocks of two machines may differ.
            is_seen = withdrawn_at < seen_at and statuses.get(number, "withdrawn") == "withdrawn"
            if not is_seen or withdrawn_at > served_at:
                changes.append(Change("withdrawal", number, name, is_seen))
            continue
        if file["loaded_at"] > served_at:
            changes.append(Change("load", number, name, number in statuses))
        if released_at.get(number, served_at) > served_at:
            changes.append(Change("release", number, name, released_at[number] < seen_at))
    landed = warehouse.rows("select count(*) as n from {meter_readings}", "landing.meter_readings")
    has_other_rows = any(row["n"] != sum(part["n"] for part in parts) for row in landed)
    return Backlog(changes, _is_partly_built(warehouse, built), has_other_rows, not any(row["n"] for row in landed))


def _is_partly_built(warehouse: Warehouse, built: dict[str, datetime]) -> bool:
    stages = {*_SERVED}.union(*(_upstream(warehouse, served) & built.keys() for served in _SERVED))
    return any(
        built[parent] > built.get(stage, datetime.min)
        for stage in stages
        for parent in _upstream(warehouse, stage) & built.keys()
    )


def _upstream(warehouse: Warehouse, node: str) -> set[str]:
    found, waiting = set(), warehouse.parents(node)
    while waiting:
        if (parent := waiting.pop()) not in found:
            found.add(parent)
            waiting += warehouse.parents(parent)
    return found
