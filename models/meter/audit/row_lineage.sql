{{ config(materialized='view', tags=['bookkeeping']) }}
-- noqa: disable=aliasing.expression,aliasing.unique.column,layout.select_targets

with screened as {{ inlined() }} (
    select
        *,
        {{ reading_id() }} as row_key,
        {{ read_key() }} as read_key
    from {{ ref('stg_readings_screened') }}
),

consumption as {{ inlined() }} (
    select
        *,
        concat_ws('/', subscriber, period, unit) as row_key
    from {{ ref('fct_consumption') }}
),

kept as (
    select screened.*
    from screened
    inner join {{ ref('int_readings_deduped') }} as deduped
        on
            screened.subscriber = deduped.subscriber
            and screened.period = deduped.period
            and screened.index = deduped.index
            and screened.delivery is not distinct from deduped.delivery
            and screened.source_line is not distinct from deduped.source_line
    where screened.is_current
),

step_months as (
    select
        steps.*,
        {{ period_of(month_end('first_month + place')) }} as to_period,
        concat_ws('/', steps.subscriber, {{ period_of(month_end('first_month + place')) }}, steps.unit) as to_key
    from {{ ref('meter_steps') }} as steps
    inner join {{ months_spanned() }} on steps.last_month - steps.first_month = spanned.months_after_first
    where steps.outcome = 'served'
),

-- A month's use comes from the reads at both ends of each step that has days in it.
measured as (
    select read_key, period, subscriber, index, to_key, to_period, region
    from step_months
    union
    select previous_key, previous_period, previous_subscriber, previous_index, to_key, to_period, region
    from step_months
    where previous_key is not null
)

select
    'source' as from_stage,
    row_key as from_key,
    period as from_period,
    'screen' as to_stage,
    row_key as to_key,
    period as to_period,
    region,
    subscriber,
    cast(index as decimal(28, 4)) as from_value,
    source_file,
    source_line
from screened
union all
select 'screen', row_key, period, 'dedupe', read_key, period, region, subscriber, index, source_file, source_line
from kept
union all
select 'dedupe', read_key, period, 'consumption', to_key, to_period, region, subscriber, index, null, null
from measured
union all
select
    'consumption', row_key, period, 'summary', concat_ws('/', region, period, unit), period,
    region, subscriber, consumption, null, null
from consumption
union all
select
    'summary', concat_ws('/', region, period, unit), period, 'serve', concat_ws('/', region, unit), null,
    region, null, consumption, null, null
from {{ ref('fct_region_summary') }}
