{{ config(
    materialized=heavy_stage(),
    incremental_strategy='append',
    pre_hook="{{ forget_outdated_periods(ref('stg_readings_screened')) }}"
) }}
-- noqa: disable=references.qualification

{%- set reading = 'subscriber, period, region, type, index, unit, delivery, read_date, meter_id, digits, read_type, '
    ~ 'source_file, source_line, fingerprint' %}

with screened as {{ inlined() }} (
    select * from {{ ref('stg_readings_screened') }}
    where is_current is not false and {{ is_in(due_months(ref('stg_readings_screened'))) }}
),

-- Most months have one read, and only the others need sorting.
crowded as (
    select
        subscriber as crowded_subscriber,
        period as crowded_period
    from screened
    group by subscriber, period
    having count(*) > 1
),

ranked as (
    select
        screened.*,
        -- Two rows in one delivery fail `uniqueness`. The values settle the tie, so that row order never does.
        row_number() over (
            partition by subscriber, period, meter_id
            order by
                meter_id is not null and index = 0 asc, read_date desc nulls last, delivery desc nulls last,
                index desc, region asc, unit asc, type asc nulls last, source_line desc
        ) as recency,
        min(index) over (partition by subscriber, period, meter_id) as lowest_index
    from screened
    inner join crowded on subscriber = crowded_subscriber and period = crowded_period
),

last_reads as (
    select
        *,
        case when meter_id is not null and (lowest_index < index or index = 0) then lowest_index end as opening_index
    from ranked
    where recency = 1
)

select
    {{ reading }},
    opening_index,
    greatest(1, count(case when opening_index is null then 1 end) over (partition by subscriber, period))
        as meters_in_use
from last_reads
union all
select
    {{ reading }},
    case when meter_id is not null and index = 0 then index end as opening_index,
    1 as meters_in_use
from screened
left join crowded on subscriber = crowded_subscriber and period = crowded_period
where crowded_subscriber is null
