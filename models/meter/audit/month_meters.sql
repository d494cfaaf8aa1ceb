{{ config(enabled=explains_the_month(), materialized='view', tags=['bookkeeping']) }}

with the_month as (
    select * from {{ ref('month_in_question') }}
),

reads as (
    select
        deduped.counter_id,
        deduped.meter_id,
        deduped.period,
        deduped.read_day,
        deduped.read_time,
        deduped.subscriber,
        deduped.base_index,
        deduped.is_usage,
        deduped.is_estimated,
        deduped.delivery,
        deduped.source_file,
        deduped.source_line,
        held.held_because,
        {{ month_number('deduped.period') }} as read_month
    from {{ ref('int_readings_deduped') }} as deduped
    left join {{ held_reads() }} as held on {{ is_same_read('deduped', 'held') }}
    where {{ month_number('deduped.period') }} >= (select the_month.month_number from the_month) - 13
),

paired as (
    select
        *,
        read_month - lag(read_month) over in_order as months_between,
        not is_usage and not is_estimated and not lag(is_estimated) over in_order
        and base_index = lag(base_index) over in_order
        and {{ days_between('lag(read_day) over in_order', 'read_day') }} >= 14 as stands_still,
        lead(read_day) over in_order is null as is_latest
    from reads
    window in_order as (partition by counter_id order by {{ in_read_order() }})
),

-- A meter that is read every second month is not missed in the months between.
rounds as (
    select
        counter_id,
        percentile_disc(0.5) within group (order by months_between) as usual_months
    from paired
    where months_between > 0
    group by counter_id
)

select
    the_month.period,
    meters.region,
    meters.unit,
    meters.subscriber,
    latest.meter_id,
    case
        when latest.read_month is null then 'missed'
        when latest.read_month + coalesce(rounds.usual_months, 1) <= the_month.month_number then 'missed'
        when latest.read_month < the_month.month_number then 'not due'
        when latest.held_because is not null then 'held'
        when latest.is_estimated then 'estimated'
        else 'read'
    end as state,
    coalesce(latest.stands_still, false) as stands_still,
    latest.held_because,
    latest.period as last_period,
    latest.delivery,
    latest.source_file,
    latest.source_line
from {{ ref('int_counters_in_service') }} as meters
cross join the_month
left join paired as latest on meters.counter_id = latest.counter_id and latest.is_latest
left join rounds on meters.counter_id = rounds.counter_id
where
    not meters.is_retired
    and meters.after_day <= {{ month_end('the_month.month_number') }}
    and meters.until_day > {{ month_end('the_month.month_number - 1') }}
