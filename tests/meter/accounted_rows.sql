{{ config(meta={'action': 'halt', 'dimension': 'completeness', 'dataset': 'fct_region_summary'}) }}

-- At each stage, the rows in are the rows out plus those left out for a reason. `volume_reconciles` does the same for
-- consumption, which counts volume and not rows.
with delivered as (
    select
        sum(row_count) as row_count,
        sum(case when status = 'withdrawn' then row_count else 0 end) as withdrawn
    from {{ ref('meter_deliveries') }}
),

arrived as (
    select
        count(*) as row_count,
        count(case when {{ on_landing('not is_accepted and not is_current', 'false') }} then 1 end) as corrected
    from {{ ref('meter_readings') }}
),

moments as (
    select
        screened.subscriber,
        period,
        coalesce(links.linked_counter_id, counter_id) as counter,
        bool_or(screened.read_kind = 'actual') as is_actual
    from {{ ref('stg_readings_screened') }} as screened
    left join {{ counter_links() }} as links using (counter_id, period, read_day, base_index, delivery)
    where screened.is_current and screened.read_kind <> 'no_access' and links.is_resent is not true
    group by
        screened.subscriber, period, coalesce(links.linked_counter_id, counter_id),
        read_day, screened.read_time, screened.meter_id is not null and screened.index = 0
),

-- A month's estimates stand only where it has no actual read.
standing as (
    select coalesce(nullif(count(case when is_actual then 1 end), 0), count(*)) as row_count
    from moments
    group by subscriber, period, counter
),

stages as (
    select
        'source' as stage,
        (select delivered.row_count from delivered) as rows_in,
        (select arrived.row_count from arrived) as rows_out,
        (select delivered.withdrawn from delivered) as rows_accounted_for
    union all
    select
        'screen' as stage,
        (select arrived.row_count from arrived) as rows_in,
        (select count(*) from {{ ref('stg_readings_screened') }}) as rows_out,
        (select count(*) from {{ ref('stg_readings_quarantined') }})
        + (select arrived.corrected from arrived) as rows_accounted_for
    union all
    select
        'dedupe' as stage,
        count(*) as rows_in,
        (select count(*) from {{ ref('int_readings_deduped') }}) as rows_out,
        count(*) - (select coalesce(sum(standing.row_count), 0) from standing) as rows_accounted_for
    from {{ ref('stg_readings_screened') }}
    union all
    select
        'summary' as stage,
        count(*) as rows_in,
        (select sum(summary.subscribers) from {{ ref('fct_region_summary') }} as summary) as rows_out,
        count(case when period <= {{ last_archived_period() }} then 1 end) as rows_accounted_for
    from {{ ref('fct_consumption') }}
)

select * from stages
where coalesce(rows_in, 0) <> coalesce(rows_out, 0) + coalesce(rows_accounted_for, 0)
