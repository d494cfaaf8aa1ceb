{{ config(enabled=keeps_history(), materialized='view', tags=['bookkeeping']) }}

with accepted as (
    select
        reads.subscriber,
        reads.base_unit as unit,
        reads.period,
        max(reads.region) as region,
        max(reads.delivery) as newest_delivery,
        {{ month_of('max(reads.read_day) + 1') }} as month_after,
        lag({{ month_of('max(reads.read_day) + 1') }})
            over (partition by reads.subscriber, reads.base_unit order by reads.period) as first_month
    from {{ ref('int_readings_deduped') }} as reads
    left join {{ held_reads() }} as held on {{ is_same_read('reads', 'held') }}
    where held.held_because is null
    group by reads.subscriber, reads.base_unit, reads.period
),

-- A read moves use from the day after the accepted read before it, up to the accepted read after it.
neighboured as (
    select
        changed.delivery,
        changed.action,
        changed.unit,
        changed.region,
        changed.earlier_region,
        {{ month_number('changed.period') }} as own_month,
        max(case when accepted.period < changed.period then accepted.month_after end) as first_month,
        max(case when accepted.period < changed.period then accepted.first_month end) as first_month_before,
        min(case when accepted.period > changed.period then {{ month_number('accepted.period') }} end) as last_month,
        max(case when accepted.period > changed.period then accepted.region end) as later_region,
        bool_or(accepted.period = changed.period and accepted.newest_delivery >= changed.delivery) as is_accepted
    from {{ ref('restated_reads') }} as changed
    left join accepted on changed.subscriber = accepted.subscriber and changed.unit = accepted.unit
    group by
        changed.delivery, changed.action, changed.subscriber, changed.period, changed.unit,
        changed.region, changed.earlier_region
)

select distinct
    delivery,
    action,
    unit,
    region,
    earlier_region,
    later_region,
    least(coalesce(first_month, own_month), own_month) as first_month,
    coalesce(last_month, own_month) as last_month,
    least(coalesce(first_month_before, first_month, own_month), own_month) as first_month_judged
from neighboured
-- A new read that is held moves nothing, unless it has taken the place of another.
where action <> 'load' or is_accepted or earlier_region is not null
