{{ config(
    enabled=keeps_history(),
    materialized='incremental',
    incremental_strategy='append',
    on_schema_change='append_new_columns',
    full_refresh=false,
    tags=['bookkeeping']
) }}

with recorded as (
    select * from {{ ref('served_on_record') }}
),

causes as (
    select * from {{ ref('served_causes') }}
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

-- Only the figures that were carried over have no cause.
history as (
    select count(*) > 0 and count(changed_by) = 0 as is_before_upgrade from recorded
)

select
    changed.*,
    {{ this_run() }} as recorded_at,
    cast((select max(parts.delivery) from {{ ref('meter_deliveries') }} as parts) as bigint) as last_delivery,
    case
        when history.is_before_upgrade then concat_ws(', ', 'the upgrade of the models', by_region.changed_by)
        else coalesce(by_region.changed_by, overall.changed_by, 'a change to the models or the landing table')
    end as changed_by,
    cast(behind.subscribers as bigint) as subscribers
from {{ ref('served_changes') }} as changed
cross join history
cross join overall
left join by_region on changed.region = by_region.region
left join {{ ref('fct_region_summary') }} as behind
    on changed.region = behind.region and changed.period = behind.period and changed.unit = behind.unit
-- Tables that were built with --empty or --sample say nothing of the figures.
where {{ 'false' if invocation_args_dict.get('empty') or invocation_args_dict.get('sample') else 'true' }}
union all
select
    *,
    {{ to_text('null') }} as changed_by,
    null as subscribers
from {{ ref('served_before_history') }}
{%- if is_incremental() %}
where not exists (select 1 from {{ this }})
{%- endif %}
