with totals as (
    select
        region,
        period,
        unit,
        sum(consumption) as consumption,
        count(*) as subscribers,
        count(case when is_estimated then 1 end) as estimated_subscribers,
        sum(meter_days) as covered_days,
        {{ month_end(month_number('period') ~ ' - 1') }} as day_before,
        {{ month_end(month_number('period')) }} as last_day
    from {{ ref('fct_consumption') }}
    where period > {{ last_archived_period() }}
    group by region, period, unit
),

in_service as (
    select
        region,
        unit,
        after_day,
        until_day,
        count(*) as meters
    from {{ ref('int_counters_in_service') }}
    group by region, unit, after_day, until_day
),

due as (
    select
        totals.region,
        totals.period,
        totals.unit,
        sum(in_service.meters * {{ days_between('greatest(after_day, day_before)', 'least(until_day, last_day)') }})
            as meter_days
    from totals
    inner join in_service on totals.region = in_service.region and totals.unit = in_service.unit
    where in_service.after_day < totals.last_day and in_service.until_day > totals.day_before
    group by totals.region, totals.period, totals.unit
)

select
    totals.region,
    totals.period,
    totals.consumption,
    totals.unit,
    totals.subscribers,
    totals.estimated_subscribers,
    cast(totals.covered_days as bigint) as covered_days,
    cast(
        case when due.meter_days > totals.covered_days then 1.0 * totals.covered_days / due.meter_days else 1 end
        as decimal(5, 4)
    ) as share_covered
from totals
left join due on totals.region = due.region and totals.period = due.period and totals.unit = due.unit
