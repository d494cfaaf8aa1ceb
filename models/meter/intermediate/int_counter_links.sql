-- The reads that belong to another counter than their own ids say: after a handover, or for a blank meter_id.
with reads as {{ inlined() }} (
    select * from {{ ref('stg_readings_screened') }}
    where is_current
),

handovers as (
    select * from {{ ref('int_handovers') }}
),

blank_reads as {{ inlined() }} (
    select * from reads
    where meter_id is null
),

meters as (
    select
        subscriber,
        base_unit,
        is_usage,
        counter_id,
        min(read_day) as first_day,
        max(read_day) as last_day,
        min(case when read_kind <> 'no_access' then base_index end) as lowest_index
    from reads
    where meter_id is not null
    group by subscriber, base_unit, is_usage, counter_id
),

dated_meters as (
    select
        *,
        min(first_day) over its_subscriber as oldest_start,
        max(first_day) over its_subscriber as newest_start
    from meters
    where subscriber in (select blank_reads.subscriber from blank_reads)
    window its_subscriber as (partition by subscriber, base_unit, is_usage)
),

-- A blank id continues the only meter that the subscriber had on that day.
continued as (
    select
        blank_reads.counter_id,
        blank_reads.period,
        blank_reads.read_day,
        blank_reads.base_index,
        blank_reads.delivery,
        min(meter.counter_id) as meter_counter_id
    from blank_reads
    inner join dated_meters as meter
        on
            blank_reads.subscriber = meter.subscriber
            and blank_reads.base_unit = meter.base_unit
            and blank_reads.is_usage = meter.is_usage
    where
        -- It was there already, or it is the oldest and did not start at zero.
        (blank_reads.read_day > meter.first_day or (meter.first_day = meter.oldest_start and meter.lowest_index > 0))
        -- No newer meter had taken its place.
        and not (
            meter.newest_start > meter.first_day
            and meter.newest_start >= meter.last_day
            and blank_reads.read_day > meter.last_day
            and blank_reads.read_day >= meter.newest_start
        )
    group by
        blank_reads.counter_id, blank_reads.period, blank_reads.read_day, blank_reads.base_index, blank_reads.delivery
    having min(meter.counter_id) = max(meter.counter_id)
),

handed_over as (
    select distinct
        counter_id,
        linked_counter_id
    from handovers
)

select distinct * from handovers
union all
select
    continued.counter_id,
    continued.period,
    continued.read_day,
    continued.base_index,
    continued.delivery,
    coalesce(handed_over.linked_counter_id, continued.meter_counter_id) as linked_counter_id,
    false as is_resent
from continued
left join handed_over on continued.meter_counter_id = handed_over.counter_id
