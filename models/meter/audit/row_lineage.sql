{{ config(materialized='view', tags=['bookkeeping']) }}
-- noqa: disable=aliasing.expression,aliasing.unique.column,layout.select_targets

with screened as {{ inlined() }} (
    select
        *,
        {{ reading_id() }} as row_key
    from {{ ref('stg_readings_screened') }}
),

deduped as {{ inlined() }} (
    select
        *,
        {{ month_number('period') }} as month_number,
        {{ base_unit() }} as base_unit,
        concat_ws('/', subscriber, period, meter_id) as row_key
    from {{ ref('int_readings_deduped') }}
),

consumption as {{ inlined() }} (
    select
        *,
        concat_ws('/', subscriber, period, unit) as row_key
    from {{ ref('fct_consumption') }}
),

-- The reads that stand: the month's last, and a new meter's first.
kept as (
    select
        screened.*,
        deduped.row_key as to_key
    from screened
    inner join deduped
        on
            screened.subscriber = deduped.subscriber
            and screened.period = deduped.period
            and screened.meter_id is not distinct from deduped.meter_id
    where
        screened.is_current
        and screened.index in (deduped.index, deduped.opening_index)
),

-- A month's use comes from its own reading of each meter, and from that of the month before.
measured as (
    select
        used.*,
        consumption.row_key as to_key,
        consumption.period as to_period,
        consumption.region as to_region
    from consumption
    inner join deduped as this_month
        on
            consumption.subscriber = this_month.subscriber
            and consumption.period = this_month.period
            and consumption.region = this_month.region
            and consumption.unit = this_month.base_unit
    inner join deduped as used
        on
            this_month.subscriber = used.subscriber
            and this_month.base_unit = used.base_unit
            and this_month.month_number - used.month_number in (0, 1)
            and coalesce(this_month.meter_id = used.meter_id, true)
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
select 'screen', row_key, period, 'dedupe', to_key, period, region, subscriber, index, source_file, source_line
from kept
union all
select 'dedupe', row_key, period, 'consumption', to_key, to_period, to_region, subscriber, index, null, null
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
