{# Fails when a column's average in one of the newest periods is not `within` that factor of its usual average. #}
{% test usual_average(model, column_name, period, grain, by=none, within=2, latest=3, season=none, closed=none) %}

{%- set period = dyetest.column_sql(model, dyetest.required('period', period)) %}
{%- set value = dyetest.blanks_as_null(model, '(1 * ' ~ dyetest.column_sql(model, column_name) ~ ')') %}
{%- set last_step = dyetest.current_step(dyetest.finest_grain(grain), model, period) %}

with recent as (
    {{ dyetest.recent_periods(model, period, grain, last_step, latest, dyetest.printable(model, by), value, season) }}
),

unusual as (
    {{ dyetest.unusual_averages('recent', within) }}
)

{{ dyetest.recent_findings('unusual', 'recent', closed) }}

{% endtest %}
