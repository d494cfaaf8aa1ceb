"""What the meter project's tables and views say about the month."""

from dataclasses import dataclass, field
from typing import Any

from dyetest.common.sql import literal
from dyetest.dbt.warehouse import Rows, Warehouse
from dyetest.meter.doubts import read_doubts
from dyetest.meter.status.changes import Backlog, backlog

MAX_LISTED = 200
_DIFFERENCE = "coalesce(value, 0) - coalesce(earlier_value, 0)"


@dataclass(frozen=True)
class Alert:
    """A test that warned."""

    name: str
    count: int
    row: dict[str, Any]
    """Its newest failing row. Empty unless it stores them."""
    message: str | None


@dataclass
class Facts:
    reads_landing: bool
    files: dict[int, str]
    backlog: Backlog
    quarantined: Rows
    """The deliveries that are rejected whole, and that no later one has replaced."""
    quarantined_places: Rows
    """Their regions and months."""
    held_files: Rows
    totals: Rows
    doubts: dict[str, Rows] = field(default_factory=dict)
    regions: Rows | None = None
    """None unless the last build is whole and current."""
    held_reads: Rows = field(default_factory=list)
    """The newest first. Each has the count of all as `of_all`, and of those not before the month as `of_the_month`."""
    restatements: Rows = field(default_factory=list)
    restated: Rows = field(default_factory=list)
    """The earlier totals that have changed since the month before was first served, with their `difference`."""
    releases: Rows = field(default_factory=list)
    """The totals with reads that were released since then, or that are the month's."""
    withdrawn: Rows = field(default_factory=list)
    """The month, if all its reads were withdrawn."""
    spread: Rows = field(default_factory=list)
    spellings: Rows = field(default_factory=list)
    """How many reads each delivery has under each name of a region. Only read if there are `split_totals`."""
    alerts: list[Alert] = field(default_factory=list)

    @property
    def month(self) -> str | None:
        """The month in question."""
        return next((row["period"] for row in self.regions or self.withdrawn), None)

    @property
    def split_totals(self) -> list[Rows]:
        """The totals of each region whose name is written in several ways."""
        by_region: dict[str, Rows] = {}
        for row in self.totals:
            by_region.setdefault(row["region"].strip().casefold(), []).append(row)
        return [totals for totals in by_region.values() if len({row["region"] for row in totals}) > 1]

    def file_name(self, delivery: Any) -> str:
        number = int(delivery)
        name = self.files.get(number)
        if name and len(name) > 44:
            name = f"{name[:20]}...{name[-21:]}"
        return f"{name} (delivery {number})" if name else f"Delivery {number}"


def read_facts(warehouse: Warehouse, alerts: Rows, is_built: bool) -> Facts | None:
    """None outside the meter project. A view is only read if `is_built`, since a failed build may have broken it."""
    if not warehouse.has("rpt_region_month"):
        return None
    rows = warehouse.rows
    files = rows("select * from {deliveries} order by delivery", "landing.deliveries")
    rejected = """
        from {stg_readings_quarantined}
        where delivery in (select parts.delivery from {meter_deliveries} as parts where parts.status = 'quarantined')
    """
    quarantined = f"""
        select delivery, reason, count(*) as row_count {rejected}
        group by delivery, reason
        order by delivery desc, reason like 'too many rows%' asc, row_count desc, reason
    """
    places = f"select distinct delivery, region, period {rejected}"
    facts = Facts(
        reads_landing=warehouse.has("landing.meter_readings"),
        files={int(file["delivery"]): file["source_file"] for file in files},
        backlog=backlog(warehouse, files),
        quarantined=rows(quarantined, "stg_readings_quarantined", "meter_deliveries"),
        quarantined_places=rows(places, "stg_readings_quarantined", "meter_deliveries"),
        held_files=rows("select * from {int_files_held} order by delivery desc, period, region", "int_files_held"),
        totals=rows("select * from {rpt_region_month} order by period", "rpt_region_month"),
        alerts=[_alert(warehouse, failure) for failure in alerts],
    )
    if is_built and not facts.backlog.is_partly_built:
        if warehouse.relation("month_regions"):
            facts.regions = rows("select * from {month_regions} order by region, unit", "month_regions")
        facts.withdrawn = rows(
            "select * from {month_in_question} where withdrawn_delivery is not null", "month_in_question"
        )
        month = literal(facts.month or "")
        is_recent = f"case when period < {month} then 0 else 1 end"
        held = f"""
            select *, count(*) over () as of_all, sum({is_recent}) over () as of_the_month from {{quarantine}}
            where check_name not in ('held_files', 'whole_delivery')
            order by {is_recent} desc, delivery desc, check_name = 'counter_falls' desc, source_line
            limit {MAX_LISTED}
        """
        restated = f"""
            select *, {_DIFFERENCE} as difference, count(*) over () as of_all
            from {{restatements}} where figure = 'total'
            order by changed_at desc, period desc, region
            limit {MAX_LISTED}
        """
        facts.held_reads, facts.restatements = rows(held, "quarantine"), rows(restated, "restatements")
        facts.doubts = read_doubts(warehouse)
        facts.spread = rows("select * from {spread_totals} order by period desc, region, unit", "spread_totals")
        if facts.split_totals:
            facts.spellings = rows(
                "select region, delivery, count(*) as reads from {int_readings_deduped} group by 1, 2 order by 2, 1",
                "int_readings_deduped",
            )
        facts.restated, facts.releases = _since_the_month_before(warehouse, month)
    return facts


def _since_the_month_before(warehouse: Warehouse, month: str) -> tuple[Rows, Rows]:
    """When a month was published is not known, only that it was not before it was first served."""
    since = f"""(
        select min(recorded_at) from {{served_history}}
        where period = (select max(period) from {{served_history}} where period < {month})
    )"""
    archived = warehouse.rows("select max(period) as period from {archived_summary}", "dyetest.archived_summary")
    restated = f"""
        select region, period, unit, sum({_DIFFERENCE}) as difference from {{restatements}}
        where period < {month} and changed_at > {since}
        group by region, period, unit
        having sum({_DIFFERENCE}) <> 0
        order by abs(sum({_DIFFERENCE})) desc, period, region, unit
    """
    releases = f"""
        select distinct reads.delivery, reads.region, reads.period, reads.base_unit as unit
        from {{int_readings_deduped}} as reads
        inner join {{releases}} as releases
            on reads.delivery = releases.delivery and coalesce(releases.source_line = reads.source_line, true)
        cross join (select {since} as served_at) as month_before
        where reads.period >= {month} or releases.released_at > month_before.served_at
        order by 1 desc
    """
    last_archived = max((row["period"] or "" for row in archived), default="")
    return (
        [row for row in warehouse.rows(restated, "restatements", "served_history") if row["period"] > last_archived],
        warehouse.rows(releases, "int_readings_deduped", "landing.releases", "served_history"),
    )


def _alert(warehouse: Warehouse, failure: dict[str, Any]) -> Alert:
    name, message, rows = failure["check_name"], failure["message"], []
    test = warehouse.test(name) if failure["outcome"] == "fail" else None
    if test and (columns := warehouse.stored_columns(test)):
        keys = {"period": "period desc nulls last", "group_value": "group_value", "region": "region"}
        order = [key for column, key in keys.items() if column in columns]
        if {"score", "expected_low"} <= set(columns):
            order.insert(1, "abs(score) desc nulls last")
        ordered = f"order by {', '.join(order)}" if order else ""
        rows = warehouse.call("fetch", sql=f"select * from {test.relation_name} {ordered} limit 1")
    if (generic := getattr(test, "test_metadata", None)) and generic.name == "satisfies":
        message = f"not true: {generic.kwargs['condition']}"
    return Alert(name, int(failure["failing_rows"] or 0), rows[0] if rows else {}, message)
