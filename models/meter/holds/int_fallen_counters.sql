with actual_reads as (
    select reads.*
    from {{ ref('int_reads_unsteady') }} as reads
    left join {{ ref('int_reads_implausible') }} as implausible using (counter_id, read_number)
    where not reads.is_usage and reads.is_net is not true and not reads.is_estimated and implausible.reason is null
),

paced as (
    select
        counter_id,
        read_number,
        read_day,
        base_index,
        register_size,
        row_number() over in_order as place,
        {{ pace('base_index - lag(base_index) over in_order', 'lag(read_day) over in_order') }} as pace,
        lead(base_index) over in_order as next_index
    from actual_reads
    window in_order as (partition by counter_id order by read_number)
),

fallen as (
    select * from paced
    where counter_id in (select falls.counter_id from paced as falls where falls.pace < 0)
),

-- The rise just before a fall may be the mistake, so it does not count.
usual as (
    select
        counter_id,
        percentile_disc(0.5) within group (order by pace) as usual_pace
    from fallen
    where pace > 0 and coalesce(next_index >= base_index, true)
    group by counter_id
)

select
    fallen.counter_id,
    fallen.read_number,
    fallen.place,
    fallen.read_day,
    fallen.base_index,
    fallen.register_size,
    fallen.pace,
    usual.usual_pace
from fallen
left join usual on fallen.counter_id = usual.counter_id
