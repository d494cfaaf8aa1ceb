{{ config(
    enabled=keeps_history(),
    materialized='incremental',
    incremental_strategy='append',
    on_schema_change='append_new_columns',
    full_refresh=false,
    tags=['bookkeeping']
) }}

{%- set key = 'figure, region, period, unit' %}
{%- set figure = key ~ ', value, share_covered, share_estimated' %}

with carried_over as (
    select
        *,
        {{ to_text('null') }} as changed_by
    from {{ ref('served_before_history') }}
    {%- if is_incremental() %}
    where not exists (select 1 from {{ this }})
    {%- endif %}
),

recorded as (
    select * from carried_over
    {%- if is_incremental() %}
    union all
    select {{ figure }}, recorded_at, last_delivery, changed_by from {{ this }}
    {%- endif %}
),

last_record as (
    select
        coalesce(max(recorded_at), timestamp '1970-01-01 00:00:00') as recorded_at,
        coalesce(max(last_delivery), -1) as last_delivery,
        count(*) > 0 and count(changed_by) = 0 as is_before_upgrade
    from recorded
),

standing as (
    select {{ figure }}
    from (
        select
            *,
            row_number() over (partition by {{ key }} order by recorded_at desc) as recency
        from recorded
    ) as ranked
    where recency = 1
),

served as (
    {{ served_figures(ref('rpt_region_month'), ref('rpt_region_mean')) }}
),

-- A figure that is no longer served is recorded with no value.
vanished as (
    select {{ key }} from standing
    except
    select {{ key }} from served
),

changed as (
    select {{ figure }} from served
    union all
    select
        {{ key }},
        null as value,
        null as share_covered,
        null as share_estimated
    from vanished
    except
    select {{ figure }} from standing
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

-- What people have done since the last record.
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
),

causes as (
    select
        delivery,
        case when is_withdrawn then 'the withdrawal of ' when is_released then 'the release of ' else '' end
        || 'delivery ' || {{ to_text('delivery') }} || file_name as cause
    from news
    where is_new or is_withdrawn or is_released
),

regions as (
    select distinct
        arrived.delivery,
        {{ to_text('arrived.region') }} as region
    from ({{ arrived_readings() }}) as arrived
    where arrived.delivery in (select causes.delivery from causes)
),

by_region as (
    select
        regions.region,
        {{ joined('causes.cause', 'causes.delivery') }} as changed_by
    from causes
    inner join regions on causes.delivery = regions.delivery
    group by regions.region
),

-- A file can change a region that it does not name, as when a meter moves.
overall as (
    select nullif({{ joined('cause', 'delivery') }}, '') as changed_by from causes
),

behind as (
    select
        region,
        period,
        unit,
        subscribers
    from {{ ref('fct_region_summary') }}
)

select
    changed.*,
    {{ this_run() }} as recorded_at,
    cast((select max(deliveries.delivery) from deliveries) as bigint) as last_delivery,
    case
        when last_record.is_before_upgrade then concat_ws(', ', 'the upgrade of the models', by_region.changed_by)
        else coalesce(by_region.changed_by, overall.changed_by, 'a change to the models or the landing table')
    end as changed_by,
    cast(behind.subscribers as bigint) as subscribers
from changed
cross join last_record
cross join overall
left join by_region on changed.region = by_region.region
left join behind on changed.region = behind.region and changed.period = behind.period and changed.unit = behind.unit
-- Tables that were built with --empty or --sample say nothing of the figures.
where {{ 'false' if invocation_args_dict.get('empty') or invocation_args_dict.get('sample') else 'true' }}
union all
select
    *,
    null as subscribers
from carried_over
