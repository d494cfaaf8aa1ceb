{%- set reads_compared = 12 %}
{%- set days_of_a_first_usage, days_to_stand_still = 30, 14 %}
{#- Indexes: one that is past its first digit, and one that a new meter does not reach by its second read. #}
{%- set least_telling_index, long_in_use = 10, 10000 %}
{#- Multiples of the index before. #}
{%- set thousandfold, worst_overestimate = 500, 10 %}
{#- Multiples of the counter's own pace. #}
{%- set leap, first_leap, leap_from_zero, beyond_belief = 10, 100, 1000, 100 %}
{%- set far_faster, far_slower = 2, 5 %}

-- What is still abrupt once the misreads are gone, measured by the counter's own pace in its other steps.
-- An estimate is corrected by the next read, and is never doubted. A counter may start with one.
with reads as (
    select
        unsteady.*,
        {{ is_released('unsteady') }} as is_released
    from {{ ref('int_reads_unsteady') }} as unsteady
    left join {{ ref('int_reads_misread') }} as misread
        on unsteady.counter_id = misread.counter_id and unsteady.read_number = misread.read_number
    where
        misread.reason is null
        and unsteady.is_net is not true
        and (unsteady.read_number = 1 or not unsteady.is_estimated)
),

paced as (
    {{ with_paces('reads', reads_compared, days_of_a_first_usage) }}
),

signs as (
    select
        *,
        base_index = previous_index and {{ days_between('previous_day', 'read_day') }} >= {{ days_to_stand_still }}
            as is_unchanged,
        -- As after an extra digit, another unit or another meter. A rollover is as large a change.
        not is_usage and base_index not between previous_index and 2 * previous_index as has_doubled,
        not is_usage and previous_index >= {{ least_telling_index }}
        and base_index >= {{ thousandfold }} * previous_index as is_thousandfold,
        -- An estimate may have been too high, but not tenfold.
        pace < 0 and (not was_estimated or {{ worst_overestimate }} * base_index < previous_index) as has_fallen,
        greatest(coalesce(highest_before, 0), coalesce(highest_after, 0)) as highest_other,
        -- A counter that has not yet run has no pace of its own, and a new one may well start with a rush.
        case
            when highest_before > 0 or (has_changed_hands and highest_after > 0)
                then {{ leap }} * greatest(coalesce(highest_before, 0), coalesce(highest_after, 0))
            when highest_after > 0
                then case when previous_index = 0 then {{ leap_from_zero }} else {{ first_leap }} end * highest_after
            when is_newest and highest_before = 0 and previous_index >= {{ least_telling_index }} then 0
            when is_newest and previous_index = 0 and base_index >= {{ long_in_use }} then 0
        end as leap_pace
    from paced
),

-- A leap that the next read bears out is real use. One that doubles the index at a stroke is another meter's.
judged as (
    select
        *,
        case
            when has_fallen then 'the index fell with no explanation'
            when is_released then null
            when is_thousandfold and (is_newest or highest_before > 0) then 'the index rose a thousandfold'
            when (is_newest or is_usage) and highest_other > 0 and pace > {{ beyond_belief }} * highest_other
                then 'it shows a hundred times the highest use'
            when (has_doubled or has_changed_hands) and pace > leap_pace then 'the index leapt with no explanation'
            when has_changed_hands and pace > 0 and highest_before is null and is_newest
                then 'nothing shows yet that it is the last subscriber''s meter'
        end as doubt,
        is_unchanged and not lag(is_unchanged) over in_order and lead(is_unchanged) over in_order is not true
            as stands_still_once
    from signs
    window in_order as (partition by counter_id order by read_number)
),

-- After a break, a counter that runs far faster or slower than before it may be in another unit.
scaled as (
    {{ with_breaks('judged') }}
)

select
    counter_id,
    read_number,
    case when (is_newest or is_usage) and not is_released then doubt end as held_because,
    case when not is_usage and (is_released or not is_newest) then doubt end as restarted_because,
    is_released,
    case
        when is_released then null
        when is_newest and has_fallen then 'lower'
        when is_newest and doubt is not null then 'higher'
        when stands_still_once then 'unchanged'
        when (is_newest or is_usage) and highest_other > 0 and pace > {{ far_faster }} * highest_other then 'higher'
        when breaks > 0 and highest_before_break > 0 and pace_since > {{ far_faster }} * highest_before_break
            then 'higher'
        when breaks > 0 and pace_since < mean_before_break / {{ far_slower }} then 'lower'
    end as out_of_line
from scaled
union all
select * from {{ ref('int_net_reads_doubted') }}
