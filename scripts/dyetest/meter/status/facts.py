"""What the meter project's tables and views say about the month."""

from dataclasses import dataclass, field

from dyetest.common.sql import literal
from dyetest.dbt.warehouse import Rows, Warehouse
from dyetest.meter.doubts import read_doubts
from dyetest.meter.status.changes import Backlog, backlog

MAX_LISTED = 200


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


def read_facts(warehouse: Warehouse, is_built: bool) -> Facts | None:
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
    )
    if is_built and not facts.backlog.is_partly_built:
        if warehouse.relation("month_regions"):
            facts.regions = rows("select * from {month_regions} order by region, unit", "month_regions")
        month = literal(facts.regions[0]["period"] if facts.regions else "")
        is_recent = f"case when period < {month} then 0 else 1 end"
        held = f"""
            select *, count(*) over () as of_all, sum({is_recent}) over () as of_the_month from {{quarantine}}
            where check_name not in ('held_files', 'whole_delivery')
            order by {is_recent} desc, delivery desc, check_name = 'counter_falls' desc, source_line
            limit {MAX_LISTED}
        """
        restated = f"""
            select *, count(*) over () as of_all from {{restatements}} where figure = 'total'
            order by changed_at desc, period desc, region
            limit {MAX_LISTED}
        """
        facts.held_reads, facts.restatements = rows(held, "quarantine"), rows(restated, "restatements")
        facts.doubts = read_doubts(warehouse)
    return facts
