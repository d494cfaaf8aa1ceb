{{ config(
    materialized=heavy_stage(),
    incremental_strategy='append',
    pre_hook="{{ forget_outdated_periods(ref('int_readings_deduped'), months_remembered()) }}"
) }}

{%- set deduped = ref('int_readings_deduped') %}

with periods as (
    {{ periods_of(deduped, months_remembered()) }}
),

due as (
    select * from periods
    where {{ is_due(deduped, months_remembered()) }}
),

readings as (
    select * from {{ deduped }}
    where period in (select due.period from due)
),

history as {{ inlined() }} (
    select * from {{ deduped }}
    where period in (
        select periods.period from periods
        inner join due on due.month_number - periods.month_number between 1 and {{ months_remembered() }}
    )
),

steps as (
    {{ meter_steps('readings', 'history') }}
)

select
    steps.subscriber,
    steps.period,
    steps.region,
    steps.unit,
    cast(sum(steps.used) as decimal(18, 4)) as consumption,
    {{ dbt.bool_or('steps.is_estimated') }} as is_estimated,
    {{ dbt.bool_or('steps.used < 0') }} as is_correction,
    count(*) as meters,
    due.fingerprint
from steps
inner join due on steps.period = due.period
group by steps.subscriber, steps.period, steps.region, steps.unit, due.fingerprint
having {{ is_measured() }}
