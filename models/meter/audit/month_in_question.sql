{{ config(enabled=explains_the_month(), materialized='view', tags=['bookkeeping']) }}

{%- set last_whole_month = current_step('month') %}

with region_months as (
    select
        {{ month_number('period') }} as month_number,
        count(*) as reads,
        lag(count(*)) over (partition by region order by period) as reads_before
    from {{ ref('int_readings_deduped') }}
    group by region, period
),

-- A few early reads of a month that is not over don't make it the newest.
newest_read as (
    select
        coalesce(
            max(case when month_number <= {{ last_whole_month }} or 2 * reads >= reads_before then month_number end),
            max(month_number)
        ) as month_number
    from region_months
),

smallest_region as (
    select min(region_months.reads) as reads
    from region_months
    inner join newest_read on region_months.month_number = newest_read.month_number
),

withdrawn as (
    select
        delivery,
        row_count,
        case when {{ is_month('period') }} then {{ month_number('period') }} end as month_number,
        max(row_count) over (partition by delivery) as rows_of_largest_month
    from {{ ref('meter_deliveries') }}
    where status = 'withdrawn'
),

-- A withdrawal does not turn the calendar back. A file's stray rows, or its future ones, may be why it was withdrawn.
awaited as (
    select
        withdrawn.month_number,
        withdrawn.delivery
    from withdrawn
    cross join smallest_region
    where
        2 * withdrawn.row_count >= withdrawn.rows_of_largest_month
        and (
            withdrawn.month_number <= {{ last_whole_month }}
            or (
                withdrawn.month_number = {{ last_whole_month }} + 1
                and 2 * withdrawn.row_count >= smallest_region.reads
            )
        )
),

candidates as (
    select
        month_number,
        cast(null as bigint) as delivery
    from newest_read
    where month_number is not null
    union all
    select
        month_number,
        delivery
    from awaited
)

select
    month_number,
    {{ period_of(month_end('month_number')) }} as period,
    delivery as withdrawn_delivery
from candidates
order by month_number desc, delivery desc nulls first
limit 1
