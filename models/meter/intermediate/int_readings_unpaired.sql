{{ config(materialized='view', tags=['bookkeeping']) }}

with readings as (
    select deduped.*
    from {{ ref('int_readings_deduped') }} as deduped
    left join {{ ref('fct_consumption') }} as measured
        on
            deduped.subscriber = measured.subscriber
            and deduped.period = measured.period
            and deduped.region = measured.region
            and measured.unit = {{ base_unit('deduped.unit') }}
    where measured.subscriber is null
),

steps as (
    select
        *,
        {{ computed_once() }} as once
    from ({{ meter_steps('readings', ref('int_readings_deduped'), ref('int_readings_deduped')) }}) as stepped
),

unmeasured as (
    select
        subscriber,
        period,
        region,
        unit
    from steps
    group by subscriber, period, region, unit
    having not ({{ is_measured() }})
)

select
    steps.subscriber,
    steps.period,
    steps.region,
    steps.unit,
    steps.meter_id,
    steps.index,
    max(steps.index_before) as index_before,
    steps.delivery,
    steps.source_file,
    steps.source_line,
    {{ dbt.bool_or('coalesce(steps.has_fallen, false)') }} as has_fallen,
    coalesce(min(steps.problem), 'another meter of the subscriber is not read, or has no id') as reason
from steps
inner join unmeasured
    on
        steps.subscriber = unmeasured.subscriber
        and steps.period = unmeasured.period
        and steps.region = unmeasured.region
        and steps.unit = unmeasured.unit
group by
    steps.subscriber, steps.period, steps.region, steps.unit, steps.meter_id, steps.index,
    steps.delivery, steps.source_file, steps.source_line
