{# What int_reads_doubted measures before it judges. Its unit tests cover these too. #}

{# Each of `reads` with the read before it, its use per day since then, and the highest of that in the steps around. #}
{% macro with_paces(reads, reads_compared, days_of_a_first_usage) %}
with paired as (
    select
        *,
        lag(base_index) over in_order as previous_index,
        lag(read_day) over in_order as previous_day,
        lag(is_estimated) over in_order as was_estimated,
        coalesce(register_size, lag(register_size) over in_order) as size,
        subscriber <> lag(subscriber) over in_order as has_changed_hands,
        lead(read_number) over in_order is null as is_newest
    from {{ reads }}
    window in_order as (partition by counter_id order by read_number)
),

{%- set rolled_over = dyetest.rollover('previous_index', 'base_index', 'size', 'was_estimated') %}
{%- set usage_since = 'coalesce(previous_day, read_day - %d)' % days_of_a_first_usage %}

steps as (
    select
        *,
        case
            when is_usage then {{ dyetest.pace('abs(base_index)', usage_since) }}
            else {{ dyetest.pace('base_index - previous_index + ' ~ rolled_over, 'previous_day') }}
        end as pace
    from paired
)

select
    *,
    max(pace) over reads_before as highest_before,
    max(pace) over reads_after as highest_after,
    lead(pace) over in_order as next_pace
from steps
window
    in_order as (partition by counter_id order by read_number),
    reads_before as (
        partition by counter_id order by read_number rows between {{ reads_compared }} preceding and 1 preceding
    ),
    reads_after as (
        partition by counter_id order by read_number rows between 1 following and {{ reads_compared }} following
    )
{% endmacro %}


{# Each of `judged` with the number of breaks so far, which are doubted indexes, and the pace on either side of them. #}
{% macro with_breaks(judged) %}
with counted as (
    select
        *,
        count(case when not is_usage then doubt end) over (partition by counter_id order by read_number) as breaks
    from {{ judged }}
)

select
    *,
    case when doubt is null then pace else next_pace end as pace_since,
    max(case when breaks = 0 then pace end) over (partition by counter_id) as highest_before_break,
    avg(case when breaks = 0 then pace end) over (partition by counter_id) as mean_before_break
from counted
{% endmacro %}
