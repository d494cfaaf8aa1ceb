{{ config(enabled=keeps_history(), materialized='view', tags=['bookkeeping']) }}

{%- set reading = 'subscriber, period, unit, meter_id, read_date, register' %}

with record_before as (
    select
        max(recorded_at) as recorded_at,
        max(last_delivery) as last_delivery
    from {{ ref('served_history') }}
    where recorded_at < (select max(newest.recorded_at) from {{ ref('served_history') }} as newest)
),

files as (
    {{ loaded_files() }}
),

parts as (
    select
        parts.delivery,
        parts.period,
        parts.status = 'accepted' as counts_now,
        parts.delivery <= record_before.last_delivery
        and (parts.status = 'accepted' or coalesce(files.withdrawn_at > record_before.recorded_at, false))
            as counted_before
    from {{ ref('meter_deliveries') }} as parts
    cross join record_before
    left join files on parts.delivery = files.delivery
),

arrived as (
    select * from ({{ arrived_readings() }}) as landed
    where period in (select parts.period from parts where parts.counts_now <> parts.counted_before)
),

versions as (
    select
        delivery,
        {{ to_text('subscriber') }} as subscriber,
        period,
        {{ base_unit(to_text('unit')) }} as unit,
        meter_id,
        read_date,
        {{ register_name() }} as register,
        max({{ to_text('region') }}) as region,
        sum({{ row_hash(contract_types(var('meter_contract')) | reject('eq', 'type') | list) }}) as content
    from arrived
    where {{ rejected_for() }} is null
    group by 1, 2, 3, 4, 5, 6, 7
),

-- The latest delivery of a reading is the one that stands.
standing as (
    select
        versions.*,
        parts.counts_now,
        parts.counted_before,
        delivery = max(case when parts.counts_now then delivery end) over its_versions as stands_now,
        delivery = max(case when parts.counted_before then delivery end) over its_versions as stood_before
    from versions
    inner join parts using (delivery, period)
    window its_versions as (partition by {{ reading }})
),

compared as (
    select
        *,
        max(case when stands_now then content end) over its_versions as content_now,
        max(case when stood_before then content end) over its_versions as content_before,
        max(case when stood_before then region end) over its_versions as earlier_region
    from standing
    window its_versions as (partition by {{ reading }})
)

-- A row that was sent again as it stood changes nothing.
select
    delivery,
    case when counts_now then 'load' else 'withdrawal' end as action,
    subscriber,
    period,
    unit,
    region,
    earlier_region
from compared
where
    content_now is distinct from content_before
    and ((stands_now and not counted_before) or (stood_before and not counts_now))
union all
select
    reads.delivery,
    'release' as action,
    reads.subscriber,
    reads.period,
    reads.base_unit as unit,
    reads.region,
    reads.region as earlier_region
from {{ ref('int_readings_deduped') }} as reads
inner join {{ released_reads() }} as releases
    on reads.delivery = releases.delivery and coalesce(reads.source_line = releases.source_line, true)
inner join record_before on releases.released_at > record_before.recorded_at
