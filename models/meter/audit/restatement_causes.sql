{{ config(
    enabled=keeps_history(),
    materialized='incremental',
    incremental_strategy='append',
    full_refresh=false,
    tags=['bookkeeping']
) }}

with history as (
    select
        *,
        min(recorded_at) over (partition by region, period, unit) as first_recorded_at
    from {{ ref('served_history') }}
),

-- Only the figures that were carried over from an earlier release have no cause.
earlier_records as (
    select count(changed_by) = 0 as is_upgrade from history
    where recorded_at < {{ this_run() }}
),

restated as (
    select
        region,
        period,
        unit,
        {{ month_number('period') }} as month_number
    from history
    where recorded_at = {{ this_run() }} and first_recorded_at < recorded_at
),

-- A read also bears out a held read before it, which moves the months that lead up to that one.
suspects as (
    select
        restated.region,
        restated.period,
        restated.unit,
        spans.delivery,
        spans.action,
        restated.period is null or restated.month_number >= spans.first_month as is_direct
    from restated
    inner join {{ ref('restated_spans') }} as spans
        on restated.unit = spans.unit and restated.region in (spans.region, spans.earlier_region, spans.later_region)
    where restated.period is null or restated.month_number between spans.first_month_judged and spans.last_month
),

ranked as (
    select
        *,
        rank() over (partition by region, period, unit order by is_direct desc) as nearness
    from suspects
),

files as (
    {{ loaded_files() }}
),

causes as (
    select distinct
        ranked.region,
        ranked.period,
        ranked.unit,
        ranked.delivery,
        case when ranked.action = 'load' then '' else 'the ' || ranked.action || ' of ' end
        || 'delivery ' || {{ to_text('ranked.delivery') }} || coalesce(' (' || files.source_file || ')', '') as cause
    from ranked
    left join files on ranked.delivery = files.delivery
    where ranked.nearness = 1
),

named as (
    select
        region,
        period,
        unit,
        {{ joined('cause', 'delivery, cause') }} as deliveries
    from causes
    group by region, period, unit
)

select
    restated.region,
    restated.period,
    restated.unit,
    {{ this_run() }} as recorded_at,
    case
        when earlier_records.is_upgrade then concat_ws(', ', 'the upgrade of the models', named.deliveries)
        else coalesce(named.deliveries, 'a change to the models, the landing table or what is held')
    end as changed_by
from restated
cross join earlier_records
left join named
    on
        restated.region = named.region
        and restated.unit = named.unit
        and restated.period is not distinct from named.period
