{#- Each is a multiple of the counter's highest trusted pace. #}
{%- set leap = 10 %}
{%- set restart = 100 %}

-- A counter that runs both ways may fall. Only a step that doubles or halves it, far faster than it runs, is in doubt.
with paired as (
    select
        reads.*,
        lag(reads.base_index) over in_order as previous_index,
        lag(reads.read_day) over in_order as previous_day,
        coalesce(reads.register_size, lag(reads.register_size) over in_order) as size
    from {{ ref('int_reads_unsteady') }} as reads
    where reads.is_net
    window in_order as (partition by reads.counter_id order by reads.read_number)
),

steps as (
    select
        *,
        -- Not in the step before, where Spark fails on it with a unit test's rows.
        {{ is_released('paired') }} as is_released,
        base_index - previous_index + {{ rollover('previous_index', 'base_index', 'size', 'true') }} as turned
    from paired
),

paced as (
    select
        *,
        {{ pace('abs(turned)', 'previous_day') }} as pace,
        abs(turned) > least(abs(previous_index), abs(base_index)) as is_abrupt
    from steps
),

-- Near zero most steps double or halve the index. Two in a row that go the same way show the counter's pace too.
trusted as (
    select
        *,
        case
            when not is_abrupt then pace
            when sign(turned) = sign(lead(turned) over in_order) then least(pace, lead(pace) over in_order)
        end as trusted_pace
    from paced
    window in_order as (partition by counter_id order by read_number)
),

compared as (
    select
        *,
        case when is_abrupt then pace end
        / nullif(max(trusted_pace) over (partition by counter_id), 0) as times_its_pace
    from trusted
),

-- A typo leaps away, and the next read leaps back.
spiked as (
    select
        *,
        lead(read_number) over in_order is null as is_newest,
        times_its_pace > {{ leap }} and lead(times_its_pace) over in_order > {{ leap }}
        and sign(turned) <> sign(lead(turned) over in_order) as is_spike
    from compared
    window in_order as (partition by counter_id order by read_number)
),

judged as (
    select
        *,
        times_its_pace > {{ leap }} and lag(is_spike) over in_order is not true as has_leapt
    from spiked
    window in_order as (partition by counter_id order by read_number)
)

select
    counter_id,
    read_number,
    case
        when is_released or has_leapt is not true then null
        when is_spike then 'the reads around it show that it is wrong'
        when is_newest then 'the index leapt with no explanation'
    end as held_because,
    case
        when has_leapt and times_its_pace > {{ restart }} and is_spike is not true and not is_newest and not is_released
            then 'the index leapt with no explanation'
    end as restarted_because,
    is_released,
    case
        when has_leapt and (is_spike or is_newest) and not is_released
            then case when turned > 0 then 'higher' else 'lower' end
    end as out_of_line
from judged
