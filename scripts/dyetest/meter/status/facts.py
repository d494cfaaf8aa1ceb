"""What the meter project's tables and views say about the month."""

from dataclasses import dataclass, field

from dyetest.common.sql import literal
from dyetest.dbt.warehouse import Rows, Warehouse
from dyetest.meter.status.changes import Backlog, backlog

MAX_LISTED = 200
# Release 0.1.0 has no view month_regions. Its summary counts subscribers, and only those that have a total.
_REGIONS_OF_OLDER_MODELS = """
    with newest as (
        select max(period) as period from {int_readings_deduped}
    ),
    earlier as (
        select max(totals.period) as period from {rpt_region_month} as totals, newest
        where totals.period < newest.period
    ),
    counted as (
        select
            totals.region,
            totals.unit,
            max(round(subscribers / nullif(totals.share_covered, 0))) as meters_due,
            sum(case when totals.period = newest.period then subscribers else 0 end) as counted,
            sum(case when totals.period = newest.period then estimated_subscribers else 0 end) as meters_estimated
        from {rpt_region_month} as totals
        inner join {fct_region_summary} as summary
            on totals.region = summary.region and totals.period = summary.period and totals.unit = summary.unit
        cross join newest
        cross join earlier
        where totals.period in (newest.period, earlier.period)
        group by totals.region, totals.unit
    )
    select
        period, region, unit, coalesce(meters_due, counted) as meters_due, counted - meters_estimated as meters_read,
        meters_estimated, 0 as meters_held, coalesce(meters_due - counted, 0) as meters_missed,
        0 as meters_not_due,
        case
            when counted = 0 then 'silent'
            when 2 * counted < meters_due or counted < least(0.85 * meters_due, meters_due - 4) then 'incomplete'
            else 'complete'
        end as state
    from counted, newest
"""


@dataclass
class Facts:
    reads_landing: bool
    has_older_models: bool
    files: dict[int, str]
    backlog: Backlog
    quarantined: Rows
    """The deliveries that are rejected whole, and that no later one has replaced."""
    held_files: Rows
    totals: Rows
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
    quarantined = """
        select delivery, reason, count(*) as row_count from {stg_readings_quarantined}
        where delivery in (select parts.delivery from {meter_deliveries} as parts where parts.status = 'quarantined')
        group by delivery, reason
        order by delivery desc, reason like 'too many rows%' asc, row_count desc, reason
    """
    facts = Facts(
        reads_landing=warehouse.has("landing.meter_readings"),
        has_older_models=not warehouse.has("month_regions"),
        files={int(file["delivery"]): file["source_file"] for file in files},
        backlog=backlog(warehouse, files),
        quarantined=rows(quarantined, "stg_readings_quarantined", "meter_deliveries"),
        held_files=rows("select * from {int_files_held} order by delivery desc, period, region", "int_files_held"),
        totals=rows("select * from {rpt_region_month} order by period", "rpt_region_month"),
    )
    if is_built and not facts.backlog.is_partly_built:
        if facts.has_older_models:
            facts.regions = rows(
                _REGIONS_OF_OLDER_MODELS, "int_readings_deduped", "rpt_region_month", "fct_region_summary"
            )
        elif warehouse.relation("month_regions"):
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
    return facts
