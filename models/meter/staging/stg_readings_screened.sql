{{ config(
    materialized=heavy_stage(),
    incremental_strategy='append',
    pre_hook="{{ forget_outdated_periods(source_periods()) }}"
) }}

with readings as (
    select * from {{ ref('meter_readings') }}
    where {{ is_in(due_months(source_periods())) }}
)

select
    {{ to_text('subscriber') }} as subscriber,
    {{ to_text('period') }} as period,
    {{ to_text('region') }} as region,
    {{ to_text('type') }} as type,
    {{ to_number('index') }} as index,
    {{ to_text('unit') }} as unit,
    delivery,
    cast({{ on_landing('read_date') }} as date) as read_date,
    {{ to_text(on_landing('meter_id')) }} as meter_id,
    cast({{ on_landing('digits') }} as bigint) as digits,
    {{ to_text(on_landing('read_type')) }} as read_type,
    {{ to_text(on_landing('source_file')) }} as source_file,
    cast({{ on_landing('source_line') }} as bigint) as source_line,
    {{ on_landing('is_current', 'true') }} as is_current,
    cast({{ on_landing('fingerprint') }} as bigint) as fingerprint
from readings
where {{ rejected_for() }} is null and {{ on_landing('is_accepted', 'true') }}
