{{ config(materialized='view', tags=['bookkeeping']) }}

select
    subscriber,
    period,
    region,
    unit,
    meter_id,
    base_index as index,
    case when not is_stepped_over then previous_base_index end as index_before,
    delivery,
    source_file,
    source_line,
    coalesce(has_fallen, false) as has_fallen,
    reason,
    outcome,
    volume
from {{ ref('meter_steps') }}
where outcome <> 'served'
