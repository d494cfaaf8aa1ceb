{{ config(materialized='view', tags=['bookkeeping']) }}

select
    {{ to_text('subscriber') }} as subscriber,
    {{ to_text('period') }} as period,
    {{ to_text('index') }} as index,
    check_name,
    reason,
    {{ to_text(on_landing('unreadable')) }} as unreadable,
    delivery,
    {{ to_text(on_landing('source_file')) }} as source_file,
    cast({{ on_landing('source_line') }} as bigint) as source_line
from {{ ref('stg_readings_quarantined') }}

union all

select
    subscriber,
    period,
    {{ to_text('index') }} as index,
    held_by as check_name,
    coalesce(held_because, restarted_because) as reason,
    null as unreadable,
    delivery,
    source_file,
    source_line
from {{ held_reads() }} as held
where held.held_by is not null
