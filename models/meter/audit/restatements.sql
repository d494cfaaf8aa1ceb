{{ config(enabled=keeps_history(), materialized='view', tags=['bookkeeping']) }}

with paired as (
    select
        *,
        lag(value) over in_order as earlier_value,
        lag(share_covered) over in_order as earlier_share_covered,
        lag(subscribers) over in_order as earlier_subscribers,
        lag(recorded_at) over in_order as earlier_recorded_at
    from {{ ref('served_history') }}
    window in_order as (partition by figure, region, period, unit order by recorded_at)
)

select
    paired.figure,
    paired.region,
    paired.period,
    paired.unit,
    paired.earlier_value,
    paired.value,
    paired.earlier_share_covered,
    paired.share_covered,
    paired.recorded_at as changed_at,
    -- Of older records, only the region's deliveries are known.
    coalesce(causes.changed_by, paired.changed_by) as changed_by,
    -- A figure that has vanished rests on nobody new.
    least(
        coalesce(paired.subscribers, paired.earlier_subscribers),
        coalesce(paired.earlier_subscribers, paired.subscribers)
    ) as fewest_subscribers
from paired
left join {{ ref('restatement_causes') }} as causes
    on
        paired.recorded_at = causes.recorded_at
        and paired.region = causes.region
        and paired.unit = causes.unit
        and paired.period is not distinct from causes.period
where paired.earlier_recorded_at is not null and paired.value is distinct from paired.earlier_value
