{{ config(
    materialized='incremental' if builds_incrementally() else 'table',
    incremental_strategy='append',
    on_schema_change='append_new_columns',
    pre_hook="{{ delete_outdated_periods(screened_periods()) }}"
) }}

with screened as {{ inlined() }} (
    select * from {{ ref('stg_readings_screened') }}
    where is_current and read_kind <> 'no_access' and {{ is_month_due(screened_periods()) }}
),

-- A tenant's meter continues the last tenant's counter, and a blank meter_id the subscriber's only meter.
reads as {{ inlined() }} (
    select
        screened.*,
        coalesce(links.linked_counter_id, screened.counter_id) as counter
    from screened
    left join {{ counter_links() }} as links using (counter_id, period, read_day, base_index, delivery)
    where links.is_resent is not true
),

-- Most subscribers have one read a month, and only the others need sorting.
crowded as (
    select
        subscriber,
        period
    from screened
    group by subscriber, period
    having count(*) > 1
),

crowded_reads as (
    select reads.* from reads
    inner join crowded on reads.subscriber = crowded.subscriber and reads.period = crowded.period
),

ranked as (
    select
        *,
        -- Two rows in one delivery fail `uniqueness`. The values settle the tie, so that row order never does.
        row_number() over (
            -- A new meter's zero stands beside a read of the same day.
            partition by subscriber, period, counter, read_day, read_time, meter_id is not null and index = 0
            order by
                read_kind asc, delivery desc nulls last,
                index desc, region asc, unit asc, type asc nulls last, source_line desc
        ) as recency,
        count(case when read_kind = 'actual' then 1 end) over its_month as actual_reads,
        min(index) over its_month as lowest_index,
        max(index) over its_month as highest_index
    from crowded_reads
    window its_month as (partition by subscriber, period, counter)
),

-- The latest delivery wins, and an actual read replaces its month's estimate.
standing as (
    select
        *,
        case when meter_id is not null and (lowest_index < index or index = 0) then lowest_index end as opening_index,
        greatest(1, count(
            case when index = highest_index and (meter_id is null or (index = lowest_index and index > 0)) then 1 end
        ) over (partition by subscriber, period)) as meters_in_use
    from ranked
    where recency = 1 and (read_kind = 'actual' or actual_reads = 0)
),

deduped as (
    select * from standing
    union all
    select
        reads.*,
        1 as recency,
        null as actual_reads,
        null as lowest_index,
        null as highest_index,
        case when reads.meter_id is not null and reads.index = 0 then reads.index end as opening_index,
        1 as meters_in_use
    from reads
    left join crowded on reads.subscriber = crowded.subscriber and reads.period = crowded.period
    where crowded.subscriber is null
)

select
    deduped.subscriber,
    deduped.period,
    deduped.region,
    deduped.type,
    deduped.index,
    deduped.unit,
    deduped.delivery,
    deduped.read_date,
    deduped.meter_id,
    deduped.digits,
    deduped.read_type,
    deduped.source_file,
    deduped.source_line,
    deduped.fingerprint + coalesce(linked.fingerprint, 0) as fingerprint,
    deduped.opening_index,
    deduped.meters_in_use,
    deduped.counter as counter_id,
    deduped.read_day,
    deduped.read_time,
    deduped.base_unit,
    deduped.base_index,
    deduped.register_size,
    deduped.multiplier,
    deduped.is_usage,
    deduped.read_kind = 'estimated' as is_estimated,
    deduped.register,
    deduped.is_net
from deduped
left join {{ linked_periods() }} as linked on deduped.period = linked.period
