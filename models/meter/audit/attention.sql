{{ config(enabled=explains_the_month(), materialized='view', tags=['bookkeeping']) }}

with meters as (
    select * from {{ ref('month_meters') }}
    where held_because is not null or state = 'missed' or (state = 'read' and stands_still)
),

-- A meter with no read may still have a line in a file, which says why.
failed_reads as (
    select
        subscriber,
        period,
        'the reader had no access' as reason,
        cast(delivery as bigint) as delivery,
        source_file,
        source_line
    from {{ ref('stg_readings_screened') }}
    where is_current and read_kind = 'no_access'
    union all
    select
        subscriber,
        period,
        'its read was rejected: ' || reason as reason,
        cast(delivery as bigint) as delivery,
        source_file,
        source_line
    from {{ ref('quarantine') }}
    where check_name not in ('counter_falls', 'held_files')
),

excuses as (
    select
        *,
        row_number() over (partition by subscriber, period order by delivery desc, source_line desc) as recency
    from failed_reads
)

select
    meters.region,
    meters.subscriber,
    meters.meter_id,
    meters.unit,
    meters.period,
    case
        when meters.held_because is not null then 'held'
        when meters.state = 'missed' then 'missed'
        else 'standing still'
    end as problem,
    case
        when meters.held_because is not null then meters.held_because
        when meters.state = 'missed'
            then coalesce(excuses.reason, 'it was last read in ' || meters.last_period, 'it has no read')
        else 'the index is the same as at the read before'
    end as reason,
    coalesce(excuses.delivery, meters.delivery) as delivery,
    coalesce(excuses.source_file, meters.source_file) as source_file,
    coalesce(excuses.source_line, meters.source_line) as source_line
from meters
left join excuses
    on
        meters.subscriber = excuses.subscriber
        and meters.period = excuses.period
        and meters.held_because is null
        and meters.state = 'missed'
        and excuses.recency = 1
