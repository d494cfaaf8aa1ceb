{# Fails on each period in which an aggregate, for the table or for a group or entity, is outside its learned range. #}
{% test metric_anomalies(
    model, period, grain, metrics, by=none, sensitivity=1, latest=none, accepted=none, allow_empty=false
) %}

{%- set period = dyetest.column_sql(model, dyetest.required('period', period)) %}
{%- set first_step = dyetest.window_start('series', grain, latest, model, period) %}
{%- set roundings = [] %}
{%- for metric in dyetest.as_list(dyetest.required('metrics', metrics)) %}
{%- do roundings.append(dyetest.rounding_of(model, dyetest.blanks_as_null(model, metric))) %}
{%- endfor %}

with series as (
    {{ dyetest.metric_series(model, period, grain, metrics, by, roundings) }}
),

judged as (
    {{ dyetest.judge('series', grain, sensitivity, accepted=accepted, first_step=first_step) }}
),

anomalies as (
    select
        group_value,
        metric,
        step,
        observed,
        expected_low,
        expected_high,
        score,
        open_since
    from judged
    where is_anomaly
    {%- if not allow_empty %}

    union all

    -- A metric that never has a value must not pass for being in line.
    select
        '(all)' as group_value,
        metric,
        null as step,
        null as observed,
        null as expected_low,
        null as expected_high,
        null as score,
        null as open_since
    from series
    group by metric
    having count(series.observed) = 0
    {%- endif %}
)

{{ dyetest.findings('anomalies', 'series', grain, first_step, accepted, allow_empty, has_incidents=true, groups='series') }}

{% endtest %}
