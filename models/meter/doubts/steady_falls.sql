{#- Two falls are alike if neither is this many times the other. #}
{%- set unlike = 10 %}

-- A typo or a new meter makes a counter fall once. One that falls again, and by a like amount, is running backwards.
with reads as (
    -- Every counter that falls is unsteady, and those are few.
    select * from {{ ref('int_reads_unsteady' if holds_reads() else 'int_readings_deduped') }}
    where not is_usage and not is_estimated
),

steps as (
    select
        *,
        bool_or(is_net) over (partition by counter_id) as is_declared,
        -- Without the brackets, Spark takes the minus for part of the window's name.
        (lag(base_index) over in_order) - base_index as fall
    from reads
    window in_order as (partition by counter_id order by {{ in_read_order() }})
),

paired as (
    select
        *,
        lag(fall) over in_order as fall_before,
        lag(base_index) over in_order as index_before
    from steps
    window in_order as (partition by counter_id order by {{ in_read_order() }})
)

select
    region,
    period,
    subscriber,
    delivery,
    source_line
from paired
where
    is_declared is not true
    and not {{ is_released('paired') }}
    and least(fall, fall_before) > 0
    and greatest(fall, fall_before) < {{ unlike }} * least(fall, fall_before)
    -- A zero stands for "not read", and a lost digit takes away most of the index.
    and base_index > 0
    and fall_before < index_before
