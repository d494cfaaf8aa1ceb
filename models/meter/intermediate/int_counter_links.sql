-- The reads that belong to another counter than their own ids say: after a handover, or where an id is blank.
with reads as {{ inlined() }} (
    select * from {{ ref('stg_readings_screened') }}
    where is_current
),

handovers as (
    select * from {{ ref('int_handovers') }}
),

with_registers as (
    select distinct
        subscriber,
        base_unit,
        true as has_registers
    from reads
    where register is not null
),

named as {{ inlined() }} (
    select
        reads.*,
        reads.register is null and with_registers.has_registers is not null as lacks_register
    from reads
    left join with_registers using (subscriber, base_unit)
),

blank_reads as {{ inlined() }} (
    select * from named
    where meter_id is null or lacks_register
),

meters as (
    select
        subscriber,
        base_unit,
        is_usage,
        counter_id,
        meter_id,
        register,
        min(read_day) as first_day,
        max(read_day) as last_day,
        min(case when read_kind <> 'no_access' then base_index end) as lowest_index
    from named
    where coalesce(meter_id, register) is not null and not lacks_register
    group by subscriber, base_unit, is_usage, counter_id, meter_id, register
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

-- A blank id continues the only meter or register that the subscriber had on that day.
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
        blank_reads.counter_id <> meter.counter_id
        and (blank_reads.meter_id is null or blank_reads.meter_id = meter.meter_id)
        and (blank_reads.register is null or blank_reads.register = meter.register)
        -- It was there already, or it is the oldest and did not start at zero.
        and (
            blank_reads.read_day > meter.first_day or (meter.first_day = meter.oldest_start and meter.lowest_index > 0)
        )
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
