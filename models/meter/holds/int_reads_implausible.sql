{#- An index in litres is a thousand times one in m3. Half of that is enough, once the index is past its first digit. #}
{%- set thousandfold = 500 %}
{%- set least_telling_index = 10 %}

with placed as (
    select
        *,
        count(case when not is_estimated then 1 end) over so_far as actual_reads,
        max(base_index) over so_far as highest_index,
        lead(base_index) over (partition by counter_id order by read_number) as next_index
    from {{ ref('int_reads_unsteady') }}
    where not is_usage and is_net is not true
    window so_far as (partition by counter_id order by read_number)
),

-- A zero stands for "not read", unless the counter goes on from it.
reads as (
    select
        *,
        base_index = 0 and highest_index > 0 and not coalesce(next_index > 0 and next_index < highest_index, false)
            as is_false_zero,
        max(case when not is_estimated then base_index end) over (partition by counter_id, actual_reads) as last_actual
    from placed
)

select
    counter_id,
    read_number,
    case
        when is_false_zero then 'the index is zero'
        when base_index < last_actual then 'the estimate is below the last actual read'
        else 'the estimate is a thousandfold of the last actual read'
    end as reason,
    case when is_false_zero then 'lower' end as out_of_line
from reads
where
    is_false_zero
    or (is_estimated and base_index + {{ rollover('last_actual', 'base_index', 'register_size') }} < last_actual)
    or (is_estimated and last_actual >= {{ least_telling_index }} and base_index >= {{ thousandfold }} * last_actual)
