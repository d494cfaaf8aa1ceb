{# Fails when the newest period of the table, or of a group, lies more than `max_age` periods before the var `as_of`. #}
{% test is_fresh(model, period, grain, max_age=1, by=none, accepted=none) %}

{%- set period = dyetest.column_sql(model, dyetest.required('period', period)) %}
{%- set now = dyetest.current_step(grain, model, period) %}

with arrived as (
    select distinct
        {{ dyetest.label_of(model, by) }} as group_value,
        {{ dyetest.to_step(period, grain) }} as step
    from {{ model }}
),

-- One row dated in the future must not keep a dead table fresh.
newest as (
    select
        group_value,
        max(step) as step
    from arrived
    where step <= {{ now }}
    group by group_value
),

stale as (
    select
        group_value,
        'age in periods' as metric,
        step,
        {{ now }} - step as observed,
        0 as expected_low,
        {{ max_age }} as expected_high,
        null as score
    from newest
    where {{ now }} - step > {{ max_age }}
)

{{ dyetest.findings('stale', 'newest', grain, accepted=accepted, groups='arrived') }}

{% endtest %}
