{#
Fails when, in one of the newest periods of the parent `to`, under `at_least` of its rows have a row here. `period` is
the parent's. Today's period may still be loading, so it waits until tomorrow.
#}
{% test keeps_up_with(model, column_name, to, field, period, grain, at_least=0.9, latest=3) %}

{%- set period = dyetest.column_sql(to, dyetest.required('period', period)) %}
{%- set last_step = dyetest.current_step(dyetest.finest_grain(grain), to, period) ~ ' - 1' %}
{%- set column = dyetest.column_sql(model, column_name) %}
{#- With a `where` config or --empty, dbt hands over a subquery that may have its alias already. #}
{%- set parents = dyetest.with_children(
    '(select * from ' ~ to ~ ')', dyetest.column_sql(to, field), '(select * from ' ~ model ~ ')', column
) %}

with recent as (
    {{ dyetest.recent_periods(parents, period, grain, last_step, latest, value='has_child', season=1) }}
),

childless as (
    {{ dyetest.childless_periods('recent', at_least) }}
)

{{ dyetest.recent_findings('childless', 'recent') }}

{% endtest %}
