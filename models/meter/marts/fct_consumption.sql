-- The hook deletes the rows that new reads can change, and the query builds those again: see macros/meter/settled.sql.
{{ config(
    materialized='incremental' if builds_incrementally() else 'table',
    incremental_strategy='append',
    on_schema_change='append_new_columns',
    pre_hook="{{ delete_unsettled_rows() }}"
) }}

with accepted_reads as (
    select
        reads.*,
        coalesce(held.restarts, 0) as restarts
    from {{ due_reads(ref('int_readings_deduped')) }} as reads
    left join {{ held_reads() }} as held on {{ is_same_read('reads', 'held') }}
    where held.held_because is null
),

paired as (
    select
        *,
        lag(base_index) over in_order as previous_index,
        lag(read_day) over in_order as previous_day,
        lag(restarts) over in_order as previous_restarts,
        is_net or lag(is_estimated) over in_order as may_fall,
        coalesce(register_size, lag(register_size) over in_order) as size,
        coalesce(multiplier, lag(multiplier) over in_order) as factor
    from accepted_reads
    window in_order as (partition by counter_id order by {{ in_read_order() }})
),

-- A step leads from one read to the next, unless they are too far apart or the counter restarted between them.
followed as (
    select
        *,
        {{ month_of('read_day') }} as last_month,
        {{ month_of('read_day') }} - {{ month_of('previous_day') }} <= {{ max_gap_months() }}
        and restarts = previous_restarts as follows_on
    from paired
),

steps as (
    select
        *,
        case
            when is_usage then base_index
            else base_index - previous_index + {{ rollover('previous_index', 'base_index', 'size', 'may_fall') }}
        end as turned,
        -- Usage with no date, or with no read before it, is that of its own month.
        case
            when follows_on and not (is_usage and read_date is null) then previous_day
            else {{ month_end('last_month - 1') }}
        end as from_day
    from followed
    where follows_on or is_usage
),

multiplied as (
    select
        counter_id,
        subscriber,
        region,
        base_unit,
        is_estimated,
        from_day,
        read_day,
        last_month,
        case when factor is null then turned else cast(cast(turned as decimal(24, 4)) * factor as decimal(18, 4)) end
            as used,
        -- Where use runs both ways, a fall is an export.
        turned < 0 and not is_usage and is_net is not true as is_correction
    from steps
),

spread as (
    {{ spread_over_months('multiplied') }}
)

-- Use belongs to the subscriber and region of the later read.
select
    subscriber,
    {{ period_of('month_end') }} as period,
    region,
    base_unit as unit,
    cast(sum(used_in_month) as decimal(18, 4)) as consumption,
    bool_or(is_estimated) as is_estimated,
    bool_or(is_correction) as is_correction,
    count(distinct counter_id) as meters,
    {{ checksum_through('max(last_month)') }} as fingerprint,
    cast(sum(days_in_month) as bigint) as meter_days
from spread
where {{ is_month_unsettled('spread') }}
group by subscriber, month_end, region, base_unit
