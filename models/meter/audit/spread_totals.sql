{{ config(enabled=explains_the_month(), materialized='view', tags=['bookkeeping']) }}

-- Reads on either side of a month cover it, so `share_covered` can't show that nobody read the meters in it.
with months_read as (
    select distinct
        reads.subscriber,
        reads.base_unit as unit,
        {{ period_of('reads.read_day') }} as period
    from {{ ref('int_readings_deduped') }} as reads
    left join {{ held_reads() }} as held on {{ is_same_read('reads', 'held') }}
    where held.held_because is null
),

counted as (
    select
        used.region,
        used.period,
        used.unit,
        count(*) as subscribers,
        count(*) - count(months_read.subscriber) as unread
    from {{ ref('fct_consumption') }} as used
    left join months_read
        on
            used.subscriber = months_read.subscriber
            and used.unit = months_read.unit
            and used.period = months_read.period
    group by used.region, used.period, used.unit
)

select
    region,
    period,
    unit,
    1.0 * unread / subscribers as share_spread
from counted
where unread > 0
