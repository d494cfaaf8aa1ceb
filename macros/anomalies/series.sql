{#
Aggregates of a table by group and period, in the shape that `judge` reads.
`roundings` has each metric's `rounding_of`, within which it is 0. Against a history of zeros, 1e-14 would be a leap.
#}
{% macro metric_series(model, period, grain, metrics, by=none, roundings=none) %}
{%- set metrics = dyetest.as_list(dyetest.required('metrics', metrics)) %}

with measured as (
    select
        {{ dyetest.label_of(model, by) }} as group_value,
        {{ dyetest.to_step(dyetest.column_sql(model, dyetest.required('period', period)), grain) }} as step
        {%- for metric in metrics %},
        {%- set value = dyetest.to_double(dyetest.blanks_as_null(model, metric)) %}
        {%- set rounding = roundings[loop.index0] if roundings else '0' %}
        {{ value if rounding == '0' else 'case when abs({0}) <= {1} then 0 else {0} end'.format(value, rounding) }}
            as metric_{{ loop.index }}
        {%- endfor %}
    from {{ model }}
    group by 1, 2
    {{ dyetest.grouped_once() }}
),

-- A gap is stood for by its first period: one stray date in 1900 must not bring a century of empty days.
steps as (
    select distinct periods.step + distances.later as step
    from (select step, max(step) over () as last_step from measured group by step) as periods
    cross join (select 0 as later union all select 1) as distances
    where periods.step + distances.later <= periods.last_step
),

groups_since as (
    select
        group_value,
        min(step) as first_step
    from measured
    group by group_value
),

-- Every group is due in every period from its first, or one that went missing would be invisible.
due as (
    select
        {%- for metric in metrics %}
        measured.metric_{{ loop.index }},
        {%- endfor %}
        groups_since.group_value,
        steps.step
    from groups_since
    inner join steps on groups_since.first_step <= steps.step
    left join measured on groups_since.group_value = measured.group_value and steps.step = measured.step
)

{% for metric in metrics %}
{%- set is_count = modules.re.fullmatch('(?i)\\s*count\\s*[(]([^()"`]|"[^"]*"|`[^`]*`)*[)]\\s*', metric) %}
select
    group_value,
    {{ dyetest.quoted(metric) }} as metric,
    step,
    {{ 'coalesce(metric_%d, 0)' % loop.index if is_count else 'metric_%d' % loop.index }} as observed,
    -- A count moves in whole rows: three that become four are no news.
    {{ 0.5 if is_count else 0 }} as noise
from due
{{ 'union all' if not loop.last }}
{% endfor %}

{% endmacro %}
