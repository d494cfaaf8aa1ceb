{%- set most_wrong_reads_in_a_row = 6 %}
{#- In multiples of the counter's usual pace. #}
{%- set abrupt = 3 %}
{%- set leap = 10 %}

-- A bridge leads over a fall, from a read before it to one that is no lower. Over a rollover it may skip nothing.
with reads as (
    select
        *,
        coalesce(pace > {{ leap }} * usual_pace, false) as is_leap,
        not coalesce(pace between 0 and {{ abrupt }} * usual_pace, false) as is_abrupt,
        not coalesce(lead(pace) over in_order between 0 and {{ abrupt }} * usual_pace, false) as is_next_abrupt,
        lead(place) over in_order is null as is_newest
    from {{ ref('int_fallen_counters') }}
    window in_order as (partition by counter_id order by place)
),

starts as (
    select
        near.*,
        falls.place as fall,
        falls.is_newest as is_fall_newest,
        near.place + {{ most_wrong_reads_in_a_row }} + 1 as farthest_place
    from reads as falls
    inner join reads as near on falls.counter_id = near.counter_id and falls.place > near.place
    where falls.pace < 0 and falls.place <= near.place + {{ most_wrong_reads_in_a_row }} + 1
),

bridges as (
    select
        near.counter_id,
        near.fall,
        near.place as near_place,
        far.place as far_place,
        near.is_leap as starts_on_a_leap,
        near.usual_pace,
        {{ pace(
            'far.base_index - near.base_index + ' ~ rollover(
                'near.base_index', 'far.base_index', 'coalesce(far.register_size, near.register_size)'
            ), 'near.read_day', 'far.read_day'
        ) }} as pace
    from starts as near
    inner join reads as far on near.counter_id = far.counter_id and far.place between near.fall and near.farthest_place
    -- Reads that look ordinary are skipped only one at a time, and only if a read after the fall agrees.
    where case
        when far.place - near.place > 2 then near.is_next_abrupt and far.is_abrupt
        when far.place - near.place = 2 and near.is_fall_newest then near.is_next_abrupt
        else true
    end
),

-- The best bridge has no leap, skips the fewest reads, and comes closest to the usual pace.
ranked as (
    select
        *,
        row_number() over (
            partition by counter_id, fall
            order by
                starts_on_a_leap or coalesce(pace > {{ leap }} * usual_pace, false) asc,
                far_place - near_place asc,
                abs(pace - coalesce(usual_pace, 0)) asc,
                near_place asc
        ) as choice
    from bridges
    where pace >= 0
)

select
    counter_id,
    fall,
    near_place,
    far_place
from ranked
where choice = 1
