{% do waits_for(['meter_deliveries', 'stg_readings_quarantined', 'int_readings_unpaired']) %}

with summary as (
    select
        *,
        {{ month_number('period') }} as month_number
    from {{ ref('fct_region_summary') }}
),

subscribers as (
    select
        region,
        {{ base_unit() }} as unit,
        min(period) as first_period,
        max(period) as last_period
    from {{ ref('int_readings_deduped') }}
    group by subscriber, region, {{ base_unit() }}
),

-- A subscriber that has gone silent still counts for a while, or a late delivery would look like full coverage.
in_service as (
    select
        region,
        unit,
        {{ month_number('first_period') }} as first_month,
        {{ month_number('last_period') }} + {{ var('silent_months') }} as last_month,
        count(*) as subscribers
    from subscribers
    group by region, unit, first_period, last_period
)

select
    summary.region,
    summary.period,
    summary.unit,
    cast(summary.consumption as decimal(28, 4)) as consumption,
    cast(1.0 * summary.subscribers / sum(in_service.subscribers) as decimal(5, 4)) as share_covered,
    cast(1.0 * summary.estimated_subscribers / summary.subscribers as decimal(5, 4)) as share_estimated
from summary
inner join in_service
    on
        summary.region = in_service.region
        and summary.unit = in_service.unit
        and summary.month_number between in_service.first_month and in_service.last_month
group by
    summary.region, summary.period, summary.unit, summary.consumption,
    summary.subscribers, summary.estimated_subscribers
