{# Fails where one of an entity's `columns` differs from its row before. NULL is a value like any other. #}
{% test stays_the_same(model, period, grain, columns, by=none, latest=none, accepted=none) %}

{%- set period = dyetest.column_sql(model, dyetest.required('period', period)) %}
{%- set first_step = dyetest.window_start('steps', grain, latest, model, period) %}
{%- set columns = dyetest.as_list(dyetest.required('columns', columns)) %}

with arrived as (
    select
        {%- for column in columns %}
        {{ dyetest.label_of(model, column) }} as value_{{ loop.index }},
        {%- endfor %}
        {{ dyetest.label_of(model, by) }} as group_value,
        {{ dyetest.to_step(period, grain) }} as step
    from {{ model }}
),

-- Few entities ever change, and only they need sorting.
suspects as (
    select group_value
    from arrived
    group by group_value
    having false{% for column in columns %} or min(value_{{ loop.index }}) <> max(value_{{ loop.index }}){% endfor %}
),

paired as (
    select
        *,
        {{ dyetest.computed_once() }} as once
        {%- for column in columns %},
        lag(value_{{ loop.index }}) over (
            partition by group_value order by step{% for column in columns %}, value_{{ loop.index }}{% endfor %}
        ) as previous_{{ loop.index }}
        {%- endfor %}
    from arrived
    where step is not null and group_value in (select suspects.group_value from suspects)
),

changes as (
    {%- for column in columns %}
    select
        group_value,
        {{ dyetest.quoted(column ~ ' from ') }} || previous_{{ loop.index }} || ' to ' || value_{{ loop.index }} as metric,
        step,
        1 as observed,
        0 as expected_low,
        0 as expected_high,
        null as score
    from paired
    where value_{{ loop.index }} <> previous_{{ loop.index }}
    {{ 'union all' if not loop.last }}
    {%- endfor %}
),

steps as (
    select distinct step from arrived
)

{{ dyetest.findings('changes', 'steps', grain, first_step, accepted, groups='arrived') }}

{% endtest %}
