{# Fails when a column's average in one of the newest periods is not `within` that factor of its usual average. #}
{% test usual_average(model, column_name, period, grain, by=none, within=2, latest=3, season=none, closed=none) %}

{%- set last_step = dyetest.current_step(dyetest.finest_grain(grain)) %}

with recent as (
    {{ dyetest.recent_periods(model, period, grain, last_step, latest, by, '(' ~ column_name ~ ')', season) }}
),

unusual as (
    {{ dyetest.unusual_averages('recent', within) }}
)

{{ dyetest.recent_findings('unusual', 'recent', closed) }}

{% endtest %}
