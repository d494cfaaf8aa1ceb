{# Fails on each period in which an aggregate, for the table or for a group or entity, is outside its learned range. #}
{% test metric_anomalies(
    model, period, grain, metrics, by=none, sensitivity=1, latest=none, accepted=none, allow_empty=false
) %}

with series as (
    {{ dyetest.metric_series(model, period, grain, metrics, by) }}
),

judged as (
    {{ dyetest.judge('series', grain, sensitivity) }}
),

anomalies as (
    select * from judged
    where is_anomaly
)

{{ dyetest.findings('anomalies', 'series', grain, latest, accepted, allow_empty) }}

{% endtest %}
