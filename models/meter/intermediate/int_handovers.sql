-- A meter_id is its subscriber's own, unless the reads of all its subscribers form one counter.
with identified as {{ inlined() }} (
    select
        *,
        -- Each register of a meter passes on by itself.
        base_unit || '|' || coalesce(register, '') as dial
    from {{ ref('stg_readings_screened') }}
    where is_current and meter_id is not null and read_kind <> 'no_access' and not is_usage
),

reused_ids as (
    select
        meter_id,
        dial
    from identified
    group by meter_id, dial
    having min(subscriber) <> max(subscriber)
),

reads as (
    select
        identified.*,
        identified.read_day = min(identified.read_day) over (partition by identified.counter_id) as is_opening
    from identified
    inner join reused_ids
        on identified.meter_id = reused_ids.meter_id and identified.dial = reused_ids.dial
),

-- Of one read under two subscribers, the outgoing tenant's stands. Otherwise the later delivery's does.
twinned as (
    select
        *,
        rank() over (
            partition by meter_id, dial, read_day, base_index
            order by is_opening asc, delivery desc
        ) > 1 as is_resent
    from reads
),

tenancies as (
    select
        meter_id,
        dial,
        counter_id,
        min(read_day) as first_day,
        max(read_day) as last_day,
        min(case when is_opening then base_index end) as first_index
    from twinned
    where not is_resent
    group by meter_id, dial, counter_id
),

successions as (
    select
        *,
        first_value(counter_id) over in_turn as first_counter_id,
        first_day < lag(last_day) over in_turn
        or (first_day = lag(first_day) over in_turn and first_index <> lag(first_index) over in_turn) as is_overlapping
    from tenancies
    window in_turn as (partition by meter_id, dial order by first_day, last_day, counter_id)
),

-- An id such as 1 or MAIN, which several subscribers have at once, is no shared meter.
shared_meters as (
    select
        meter_id,
        dial,
        first_counter_id
    from successions
    group by meter_id, dial, first_counter_id
    having count(case when is_overlapping then 1 end) = 0
)

select
    twinned.counter_id,
    twinned.period,
    twinned.read_day,
    twinned.base_index,
    twinned.delivery,
    shared_meters.first_counter_id as linked_counter_id,
    twinned.is_resent
from twinned
inner join shared_meters
    on twinned.meter_id = shared_meters.meter_id and twinned.dial = shared_meters.dial
where twinned.is_resent or twinned.counter_id <> shared_meters.first_counter_id
