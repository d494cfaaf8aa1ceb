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
    figure,
    region,
    period,
    unit,
    earlier_value,
    value,
    earlier_share_covered,
    share_covered,
    recorded_at as changed_at,
    changed_by,
    -- A figure that has vanished rests on nobody new.
    least(coalesce(subscribers, earlier_subscribers), coalesce(earlier_subscribers, subscribers)) as fewest_subscribers
from paired
where earlier_recorded_at is not null and value is distinct from earlier_value
