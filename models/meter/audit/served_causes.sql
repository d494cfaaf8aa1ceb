{{ config(enabled=keeps_history(), materialized='ephemeral', tags=['bookkeeping']) }}

with last_record as (
    select
        coalesce(max(recorded_at), timestamp '1970-01-01 00:00:00') as recorded_at,
        coalesce(max(last_delivery), -1) as last_delivery
    from {{ ref('served_on_record') }}
),

deliveries as (
    select distinct delivery from {{ ref('meter_deliveries') }}
),

files as (
    {{ loaded_files() }}
),

releases as (
    select
        each_release.delivery,
        max(each_release.released_at) as released_at
    from {{ released_reads() }} as each_release
    group by each_release.delivery
),

news as (
    select
        deliveries.delivery,
        coalesce(' (' || files.source_file || ')', '') as file_name,
        deliveries.delivery > last_record.last_delivery as is_new,
        coalesce(files.withdrawn_at > last_record.recorded_at, false) as is_withdrawn,
        coalesce(releases.released_at > last_record.recorded_at, false) as is_released
    from deliveries
    cross join last_record
    left join files on deliveries.delivery = files.delivery
    left join releases on deliveries.delivery = releases.delivery
)

select
    delivery,
    case when is_withdrawn then 'the withdrawal of ' when is_released then 'the release of ' else '' end
    || 'delivery ' || {{ to_text('delivery') }} || file_name as cause
from news
where is_new or is_withdrawn or is_released
