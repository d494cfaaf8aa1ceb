{{ config(
    materialized='incremental' if builds_incrementally() else 'table',
    incremental_strategy='append',
    on_schema_change='append_new_columns',
    pre_hook="{{ delete_outdated_periods(source_periods()) }}"
) }}

with readings as {{ inlined() }} (
    select
        {{ typed_columns() }},
        {{ rejected_for() }} as rejected_for
    from {{ ref('meter_readings') }}
    where {{ is_month_due(source_periods()) }}
),

-- The others are in stg_readings_quarantined, by the same rule.
usable as {{ inlined() }} (
    select * from readings
    where rejected_for is null and is_accepted
),

understood as {{ inlined() }} (
    select
        *,
        {{ base_unit() }} as base_unit,
        {{ unit_factor() }} as unit_factor,
        {{ read_kind() }} as read_kind,
        {{ register_name() }} as register_name,
        {{ is_of_kind(['usage']) }} as is_usage,
        {{ is_of_kind(['net']) }} as is_net,
        -- A read stands at the end of its date, or of its period if it has no date.
        case
            when {{ closes_month() }} then read_date - 1
            else coalesce(read_date, {{ month_end(month_number('period')) }})
        end as read_day,
        case when {{ closes_month() }} then '24:00:00' else read_time end as clock_time,
        {{ offset_minutes() }} as offset_minutes
    from usable
),

-- On the day that the clocks change, all times are put on the summer clock, so that each is unique and in order.
clock_changes as (
    select
        subscriber,
        read_day,
        max(offset_minutes) as summer_offset
    from understood
    where read_offset is not null and is_current
    group by subscriber, read_day
    having min(offset_minutes) < max(offset_minutes)
),

timed as (
    select
        understood.*,
        clock_changes.summer_offset - understood.offset_minutes as minutes_behind
    from understood
    left join clock_changes using (subscriber, read_day)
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
    case when minutes_behind > 0 then {{ minutes_later('clock_time', 'minutes_behind') }} else clock_time end
        as read_time,
    multiplier,
    is_usage,
    read_kind,
    read_day,
    {{ counter_id() }} as counter_id,
    base_unit,
    {{ in_base_unit('index') }} as base_index,
    {{ in_base_unit(register_size()) }} as register_size,
    register_name as register,
    is_net
from timed
