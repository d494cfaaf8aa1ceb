-- A meter that could not be read is in service all the same.
with sightings as (
    select
        counter_id,
        subscriber,
        region,
        base_unit,
        is_usage,
        read_day,
        base_index
    from {{ ref('int_readings_deduped') }}
    union all
    select
        coalesce(links.linked_counter_id, visits.counter_id) as counter_id,
        visits.subscriber,
        visits.region,
        visits.base_unit,
        visits.is_usage,
        visits.read_day,
        null as base_index
    from {{ ref('stg_readings_screened') }} as visits
    left join {{ counter_links() }} as links
        on visits.counter_id = links.counter_id and visits.read_day = links.read_day
    where visits.is_current and visits.read_kind = 'no_access'
),

spells as (
    select
        counter_id,
        subscriber,
        region,
        base_unit as unit,
        bool_or(is_usage) as is_usage,
        min(read_day) as first_day,
        max(read_day) as last_day,
        min(base_index) as lowest_index
    from sightings
    group by counter_id, subscriber, region, base_unit
),

neighboured as (
    select
        *,
        lag(last_day) over in_turn as handed_over_on,
        lead(first_day) over in_turn is not null as is_handed_on,
        min(first_day) over its_subscriber as oldest_start,
        max(first_day) over its_subscriber as newest_start
    from spells
    window
        in_turn as (partition by counter_id order by first_day, last_day, subscriber, region),
        its_subscriber as (partition by subscriber, unit)
),

ended as (
    select
        *,
        is_handed_on or (newest_start > first_day and newest_start >= last_day) as is_retired,
        -- A meter that has gone silent still counts for a while, or a late delivery would look like full coverage.
        {{ month_end(month_of('last_day') ~ ' + ' ~ var('silent_months') | int) }} as due_until
    from neighboured
)

select
    counter_id,
    subscriber,
    region,
    unit,
    last_day as last_seen_on,
    is_retired,
    case
        when handed_over_on is not null then least(handed_over_on, first_day)
        when is_usage then {{ month_end(month_of('first_day') ~ ' - 1') }}
        when lowest_index = 0 or first_day > oldest_start then first_day
        -- It was running before its first read, so the rest of that month is missing.
        else {{ month_end(month_of('first_day + 1') ~ ' - 1') }}
    end as after_day,
    case
        when is_handed_on then last_day
        when is_retired then least(newest_start, due_until)
        else due_until
    end as until_day
from ended
