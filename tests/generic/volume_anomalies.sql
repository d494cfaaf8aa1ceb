{# Fails on each period whose row count, of the table or a group, is outside its learned range. No rows count as 0. #}
{% test volume_anomalies(model, period, grain, by=none, sensitivity=1, latest=none, accepted=none) %}

{{ dyetest.test_metric_anomalies(model, period, grain, 'count(*)', by, sensitivity, latest, accepted) }}

{% endtest %}
