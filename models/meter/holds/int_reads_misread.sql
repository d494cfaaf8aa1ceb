-- A counter never falls. Where one does and then comes back, the reads around the fall show which are wrong.
with placed as (
    select
        *,
        count(case when not is_estimated then 1 end) over so_far as actual_reads,
        max(base_index) over so_far as highest_index,
        lead(base_index) over (partition by counter_id order by read_number) as next_index
    from {{ ref('int_reads_unsteady') }}
    where not is_usage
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
),

paired as (
    select
        *,
        row_number() over in_order as place,
        lag(base_index) over in_order as previous_index,
        lag(read_day) over in_order as previous_day,
        lead(base_index) over in_order as next_actual
    from reads
    where not is_estimated and not is_false_zero
    window in_order as (partition by counter_id order by read_number)
),

steps as (
    select
        *,
        {{ pace('base_index - previous_index', 'previous_day') }} as pace
    from paired
    where counter_id in (select fallen.counter_id from paired as fallen where fallen.base_index < fallen.previous_index)
),

usual as (
    select
        counter_id,
        percentile_disc(0.5) within group (order by pace) as usual_pace
    from steps
    where pace > 0 and coalesce(next_actual >= base_index, true)
    group by counter_id
),

judged as (
    select
        steps.*,
        usual.usual_pace,
        coalesce(steps.pace > 10 * usual.usual_pace, false) as is_leap,
        not coalesce(steps.pace between 0 and 3 * usual.usual_pace, false) as is_abrupt,
        not coalesce(lead(steps.pace) over in_order between 0 and 3 * usual.usual_pace, false) as is_next_abrupt
    from steps
    left join usual on steps.counter_id = usual.counter_id
    window in_order as (partition by steps.counter_id order by steps.place)
),

-- A bridge leads over a fall, from a read before it to one that is no lower. Over a rollover it may skip nothing.
bridges as (
    select
        falls.counter_id,
        falls.place as fall,
        near.place as near_place,
        far.place as far_place,
        near.is_leap as starts_on_a_leap,
        falls.usual_pace,
        {{ pace(
            'far.base_index - near.base_index + ' ~ rollover(
                'near.base_index', 'far.base_index', 'coalesce(far.register_size, near.register_size)'
            ), 'near.read_day', 'far.read_day'
        ) }} as pace
    from judged as falls
    inner join judged as near on falls.counter_id = near.counter_id and falls.place - near.place between 1 and 7
    inner join judged as far on falls.counter_id = far.counter_id and far.place between falls.place and near.place + 7
    where
        falls.base_index < falls.previous_index
        -- Reads that look ordinary are skipped only one at a time, and only if a read after the fall agrees.
        and case
            when far.place - near.place > 2 then near.is_next_abrupt and far.is_abrupt
            when far.place - near.place = 2 and falls.next_actual is null then near.is_next_abrupt
            else true
        end
),

ranked as (
    select
        *,
        row_number() over (
            partition by counter_id, fall
            order by
                starts_on_a_leap or coalesce(pace > 10 * usual_pace, false) asc,
                far_place - near_place asc,
                abs(pace - coalesce(usual_pace, 0)) asc,
                near_place asc
        ) as choice
    from bridges
    where pace >= 0
),

skipped as (
    select
        judged.counter_id,
        judged.read_number,
        case when bool_or(judged.place < ranked.fall) then 'high' else 'low' end as side
    from ranked
    inner join judged
        on
            ranked.counter_id = judged.counter_id
            and ranked.near_place < judged.place
            and ranked.far_place > judged.place
    where ranked.choice = 1
    group by judged.counter_id, judged.read_number
)

select
    counter_id,
    read_number,
    'the reads around it show that it is too ' || side as reason
from skipped
union all
select
    counter_id,
    read_number,
    case
        when is_false_zero then 'the index is zero'
        when base_index < last_actual then 'the estimate is below the last actual read'
        else 'the estimate is a thousandfold of the last actual read'
    end as reason
from reads
where
    is_false_zero
    or (is_estimated and base_index + {{ rollover('last_actual', 'base_index', 'register_size') }} < last_actual)
    or (is_estimated and last_actual >= 10 and base_index >= 500 * last_actual)
