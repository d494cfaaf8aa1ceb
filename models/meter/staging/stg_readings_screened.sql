{{ config(
    materialized='incremental' if builds_incrementally() else 'table',
    incremental_strategy='append',
    on_schema_change='append_new_columns',
    pre_hook="{{ delete_outdated_periods(source_periods()) }}"
) }}

with readings as (
    select
        {{ typed_columns() }},
        {{ rejected_for() }} as rejected_for
    from {{ ref('meter_readings') }}
    where {{ is_month_due(source_periods()) }}
),

-- The others are in stg_readings_quarantined, by the same rule.
usable as (
    select * from readings
    where rejected_for is null and is_accepted
),

understood as (
    select
        *,
        {{ base_unit() }} as base_unit,
        {{ unit_factor() }} as unit_factor,
        {{ read_kind() }} as read_kind,
        coalesce(lower(trim(index_kind)) = 'usage', false) as is_usage,
        -- A read stands at the end of its date, or of its period if it has no date.
        coalesce(read_date, {{ month_end(month_number('period')) }}) as read_day
    from usable
)

select
    subscriber,
    period,
    region,
    type,
    index,
    unit,
    delivery,
    read_date,
    meter_id,
    digits,
    read_type,
    source_file,
    source_line,
    is_current,
    fingerprint,
    read_time,
    multiplier,
    is_usage,
    read_kind,
    read_day,
    {{ counter_id() }} as counter_id,
    base_unit,
    {{ in_base_unit('index') }} as base_index,
    {{ in_base_unit(register_size()) }} as register_size
from understood
