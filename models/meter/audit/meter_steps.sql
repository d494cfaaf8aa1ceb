{{ config(materialized='view', tags=['bookkeeping']) }}

-- Every read, also a held one, with the volume since the read before it. It is worked out apart from fct_consumption,
-- so that `volume_reconciles` can compare the two.
with reads as (
    select
        deduped.*,
        held.held_because,
        held.restarted_because,
        coalesce(held.restarts, 0) as restarts
    from {{ ref('int_readings_deduped') }} as deduped
    left join {{ held_reads() }} as held on {{ is_same_read('deduped', 'held') }}
),

placed as (
    select
        *,
        lag(read_day) over in_order is null as is_first,
        lead(read_day) over in_order is null as is_last,
        max(case when held_because is null then base_index end) over since_restart as highest_accepted
    from reads
    window
        in_order as (partition by counter_id order by {{ in_read_order() }}),
        since_restart as (partition by counter_id, restarts order by {{ in_read_order() }})
),

-- A held read between two others is stepped over. At either end of the counter, its volume is held.
marked as (
    select
        *,
        held_because is not null and not is_first and not is_last as is_stepped_over
    from placed
),

paired as (
    select
        *,
        lag({{ read_key() }}) over in_order as previous_key,
        lag(subscriber) over in_order as previous_subscriber,
        lag(period) over in_order as previous_period,
        lag(index) over in_order as previous_index,
        lag(base_index) over in_order as previous_base_index,
        lag(read_day) over in_order as previous_day,
        lag(held_because) over in_order as previous_held_because,
        lag(is_estimated) over in_order as was_estimated,
        restarts > lag(restarts) over in_order as has_restarted,
        {{ month_of('read_day') }} - {{ month_of('lag(read_day) over in_order') }} > {{ max_gap_months() }}
            as is_after_gap,
        coalesce(register_size, lag(register_size) over in_order) as size,
        coalesce(multiplier, lag(multiplier) over in_order, 1) as factor
    from marked
    window in_order as (partition by counter_id, is_stepped_over order by {{ in_read_order() }})
),

steps as (
    select
        *,
        case
            when held_because is not null then 'held'
            when is_usage then 'served'
            when is_first then 'first'
            when previous_held_because is not null then 'held'
            when has_restarted or is_after_gap then 'lost'
            else 'served'
        end as outcome,
        case
            when is_usage then base_index
            when is_stepped_over or is_first then 0
            else base_index - previous_base_index
        end as difference,
        case
            when is_usage or is_stepped_over then 0
            else {{ rollover('previous_base_index', 'base_index', 'size', 'was_estimated or is_net') }}
        end as rolled_over
    from paired
)

select
    counter_id,
    {{ read_key() }} as read_key,
    subscriber,
    period,
    region,
    base_unit as unit,
    meter_id,
    read_day,
    index,
    base_index,
    is_usage,
    is_first,
    is_last,
    is_stepped_over,
    delivery,
    source_file,
    source_line,
    case when not is_usage and not is_stepped_over then previous_key end as previous_key,
    previous_subscriber,
    previous_period,
    previous_index,
    previous_base_index,
    factor as multiplier,
    case
        when is_usage and (read_date is null or is_after_gap is not false) then {{ month_of('read_day') }}
        else least({{ month_of('previous_day + 1') }}, {{ month_of('read_day') }})
    end as first_month,
    {{ month_of('read_day') }} as last_month,
    outcome,
    rolled_over,
    difference + rolled_over as turned,
    cast(cast(difference + rolled_over as decimal(24, 4)) * factor as decimal(28, 4)) as volume,
    case
        when outcome = 'first' then 'it is the first read of its meter'
        when outcome = 'held' then coalesce(held_because, 'the only read before it is held')
        when outcome = 'lost' and has_restarted then coalesce(restarted_because, 'the meter restarted before it')
        when outcome = 'lost' then 'the read before it is more than max_gap_months earlier'
    end as reason,
    not is_usage and not is_estimated and case
        when held_because is not null then base_index < highest_accepted
        else has_restarted and base_index < previous_base_index
    end as has_fallen
from steps
