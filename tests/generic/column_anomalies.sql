{#
Fails on each period in which the share of rows with some kind of value is outside its learned range: a missing value
(`missing`), a value (`categories`) or a shape of value (`formats`). One row of a kind never seen before is enough.
#}
{% test column_anomalies(
    model, period, grain, missing=none, categories=none, formats=none, sensitivity=1, latest=none, accepted=none
) %}

{%- set period = dyetest.column_sql(model, dyetest.required('period', period)) %}
{%- set first_step = dyetest.window_start('totals', grain, latest, model, period) %}
{%- set types = dyetest.column_types(model) if formats else {} %}
{%- set earlier = '(partition by metric, group_value order by step rows between 91 preceding and 1 preceding)' %}
{%- set classes = [] %}
{%- for column in dyetest.as_list(missing) %}
{%- do classes.append(('share missing in ' ~ column, dyetest.missing_class(dyetest.column_sql(model, column)))) %}
{%- endfor %}
{%- for column in dyetest.as_list(categories) %}
{%- do classes.append(('share of ' ~ column, dyetest.label_of(model, column))) %}
{%- endfor %}
{%- for column in dyetest.as_list(formats) %}
{%- set is_number = dyetest.is_number_type(types.get(dyetest.unquoted(column) | lower, '')) %}
{%- set value = dyetest.column_sql(model, column) %}
{%- set format = dyetest.number_format(value) if is_number else dyetest.text_format(value) %}
{%- do classes.append(('share by format of ' ~ column, format)) %}
{%- endfor %}

-- One scan, however many columns are watched.
with counted as (
    select
        {{ dyetest.to_step(period, grain) }} as step,
        {%- for metric, class in dyetest.required('missing, categories or formats', classes) %}
        {{ class }} as class_{{ loop.index }},
        {%- endfor %}
        count(*) as row_count
    from {{ model }}
    group by {{ range(1, classes | length + 2) | join(', ') }}
    {{ dyetest.grouped_once() }}
),

totals as (
    select
        step,
        {{ dyetest.to_double('sum(row_count)') }} as row_count
    from counted
    where step is not null
    group by step
),

by_class as (
    {%- for metric, class in classes %}
    select
        {{ dyetest.quoted(metric) }} as metric,
        class_{{ loop.index }} as group_value,
        step,
        sum(row_count) as row_count
    from counted
    where class_{{ loop.index }} is not null
    group by class_{{ loop.index }}, step
    {{ 'union all' if not loop.last }}
    {%- endfor %}
),

classes as (
    select distinct
        metric,
        group_value
    from by_class
),

shares as (
    select
        classes.metric,
        classes.group_value,
        totals.step,
        totals.row_count,
        coalesce(by_class.row_count, 0) / totals.row_count as observed
    from classes
    cross join totals
    left join by_class
        on classes.metric = by_class.metric and classes.group_value = by_class.group_value and totals.step = by_class.step
),

-- A share of few rows moves by chance, as a binomial does.
series as (
    select
        *,
        sqrt(avg(observed) over {{ earlier }} * avg(1 - observed) over {{ earlier }} / row_count) as noise
    from shares
),

judged as (
    {{ dyetest.judge('series', grain, sensitivity, outages=false, accepted=accepted, first_step=first_step) }}
),

anomalies as (
    select * from judged
    where is_anomaly
)

{{ dyetest.findings('anomalies', 'totals', grain, first_step, accepted, has_incidents=true, groups='classes') }}

{% endtest %}
