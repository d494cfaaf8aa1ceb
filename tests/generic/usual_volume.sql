{#
Fails when one of the newest periods, of the table or of a group, has under `at_least` of its usual rows. Today's period
may still be loading, so it waits until tomorrow.
#}
{% test usual_volume(
    model, period, grain, by=none, at_least=0.65, latest=3, season=none, closed=none, allow_empty_periods=false
) %}

{%- set period = dyetest.column_sql(model, dyetest.required('period', period)) %}
{%- set last_step = dyetest.current_step(dyetest.finest_grain(grain), model, period) ~ ' - 1' %}

with recent as (
    {{ dyetest.recent_periods(model, period, grain, last_step, latest, dyetest.printable(model, by), season=season) }}
),

shortfalls as (
    {{ dyetest.volume_shortfalls('recent', at_least, allow_empty_periods) }}
)

{{ dyetest.recent_findings('shortfalls', 'recent', closed, needs_history=not allow_empty_periods) }}

{% endtest %}
