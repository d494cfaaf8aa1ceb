{{ config(
    materialized=heavy_stage(),
    incremental_strategy='append',
    pre_hook="{{ forget_outdated_periods(ref('int_readings_deduped'), months_remembered()) }}"
) }}

{%- set deduped = ref('int_readings_deduped') %}
{%- set due = due_months(deduped, months_remembered()) %}

with periods as (
    {{ periods_of(deduped, months_remembered()) }}
),

readings as (
    select * from {{ deduped }}
    where {{ is_in(due) }}
),

month_before as (
    select * from {{ deduped }}
    where {{ is_in(due, [1]) }}
),

earlier as (
    select * from {{ deduped }}
    where {{ is_in(due, range(2, months_remembered() + 1)) }}
),

steps as (
    {{ meter_steps('readings', 'month_before', 'earlier') }}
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
    periods.fingerprint
from steps
inner join periods on steps.period = periods.period
group by steps.subscriber, steps.period, steps.region, steps.unit, periods.fingerprint
having {{ is_measured() }}
