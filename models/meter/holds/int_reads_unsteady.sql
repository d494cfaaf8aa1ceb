{#- int_reads_doubted finds nothing wrong with an index or a pace that grows by less than this factor. #}
{%- set steep = 2 %}

-- Most counters only ever rise at an even pace. The other models of this folder need not look at those.
with reads as {{ inlined() }} (
    select * from {{ ref('int_readings_deduped') }}
),

steps as (
    select
        counter_id,
        is_usage,
        is_estimated,
        base_index,
        lag(base_index) over in_order as previous_index,
        {{ pace('base_index - lag(base_index) over in_order', 'lag(read_day) over in_order') }} as pace,
        lead(read_day) over in_order is null as is_newest
    from reads
    -- Actual reads are compared with each other, and so are estimates.
    window in_order as (partition by counter_id, is_estimated order by read_day, read_time nulls last, base_index)
),

unsteady as (
    select counter_id
    from steps
    group by counter_id
    having
        bool_or(is_usage or is_estimated or base_index <= previous_index or base_index > {{ steep }} * previous_index)
        or max(case when is_newest then pace end) > {{ steep }} * max(case when not is_newest then pace end)
    union
    select links.linked_counter_id as counter_id from {{ counter_links() }} as links
)

select
    counter_id,
    subscriber,
    period,
    region,
    read_day,
    read_time,
    base_index,
    register_size,
    is_usage,
    is_estimated,
    index,
    delivery,
    source_file,
    source_line,
    bool_or(is_net) over (partition by counter_id) as is_net,
    row_number() over (partition by counter_id order by {{ in_read_order() }}) as read_number
from reads
where counter_id in (select unsteady.counter_id from unsteady)
