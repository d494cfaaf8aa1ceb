{#
Fails on each value that did what `never` lists, compared with the same entity's value before it:

  fall          it is lower, which a counter can't be
  leap          it is a hundred times as large, or it rose ten times as fast as it ever did
  stall         it is the same, and never was before
  thousandfold  it is 500 times its highest before (at least 10), as in a unit a thousand times smaller

With `min_share`, only periods count in which more than that share of the values did so, and at least `min_rows`. One
thousandfold value is always enough. Three arguments are SQL on the row: the `factor` that brings its value to a common
unit, the value that the counter `wraps_at`, and whether it is `provisional`, so that the next may be lower.
#}
{% test change_anomalies(
    model, column_name, period, grain, never, by=none, min_share=0, latest=none, accepted=none,
    min_rows=1, factor=1, wraps_at=none, provisional=none, allow_empty=false
) %}

{%- set period = dyetest.column_sql(model, dyetest.required('period', period)) %}
{%- set first_step = dyetest.window_start('steps', grain, latest, model, period) %}
{%- set value = dyetest.column_sql(model, column_name) %}
{%- set factor = dyetest.column_sql(model, factor) %}
{%- set in_order = 'partition by group_value order by step, observed' %}
{%- set earlier = '(' ~ in_order ~ ' rows between unbounded preceding and 1 preceding)' %}
{%- set rules = {
    'fall': 'observed < previous and not coalesce(may_fall or ' ~ dyetest.rolls_over('previous', 'observed', 'size') ~ ', false)',
    'leap': 'observed > leap_limit',
    'thousandfold': 'highest >= 10 and observed >= 500 * highest',
    'stall': 'observed = previous and earlier_changes >= 2 and least_change > 0',
} %}

with arrived as (
    select
        {{ dyetest.label_of(model, by) }} as group_value,
        {{ dyetest.to_step(period, grain) }} as step,
        {{ dyetest.try_as(value, dyetest.type_double()) }} * ({{ factor }}) as observed,
        {{ dyetest.to_double(dyetest.column_sql(model, wraps_at or 'null')) }} * ({{ factor }}) as size,
        {{ dyetest.column_sql(model, provisional) if provisional else 'false' }} as is_provisional
    from {{ model }}
),

readable as (
    select * from arrived
    where step is not null and observed is not null
),

paired as (
    select
        *,
        lag(observed) over ({{ in_order }}) as previous,
        {{ 'lag(is_provisional) over (%s)' % in_order if provisional else 'false' }} as may_fall,
        nullif(step - lag(step) over ({{ in_order }}), 0) as elapsed
    from readable
),

learnt as (
    select
        *,
        {{ 'max(observed) over ' ~ earlier if 'thousandfold' in never else 'null' }} as highest,
        count(elapsed) over {{ earlier }} as earlier_changes,
        min(abs(observed - previous) / elapsed) over {{ earlier }} as least_change,
        max((observed - previous) / elapsed) over {{ earlier }} as greatest_rise
    from paired
),

bounded as (
    select
        *,
        case when previous > 0 then 100 * previous * elapsed end as by_value,
        case when earlier_changes >= 4 and greatest_rise > 0 then previous + 10 * greatest_rise * elapsed end as by_rise
    from learnt
    where elapsed is not null
),

limited as (
    select
        *,
        case when by_value is null or by_rise < by_value then by_rise else by_value end as leap_limit
    from bounded
),

changes as (
    select
        *,
        case
            {%- for change in dyetest.as_list(dyetest.required('never', never)) | sort(reverse=true) %}
            when {{ rules[dyetest.one_of('never', change, rules | list)] }} then '{{ change }}'
            {%- endfor %}
        end as change
    from limited
),

steps as (
    select distinct step from readable
),

compared as (
    select
        step,
        count(*) as row_count
    from changes
    group by step
),

wrong as (
    select
        group_value,
        change || {{ dyetest.quoted(' of ' ~ column_name) }} as metric,
        step,
        observed,
        previous as expected_low,
        leap_limit as expected_high,
        null as score,
        change,
        count(*) over (partition by step) as wrong_rows
    from changes
    where change is not null
),

widespread as (
    select wrong.*
    from wrong
    {%- if min_share %}
    inner join compared on wrong.step = compared.step
    {%- endif %}
    where
        wrong.change = 'thousandfold'
        or wrong.wrong_rows >= {{ dyetest.above_zero('min_rows', min_rows) }}
        {%- if min_share %}
        and wrong.wrong_rows > {{ dyetest.share('min_share', min_share) }} * compared.row_count
        {%- endif %}
)

{{ dyetest.findings('widespread', 'steps', grain, first_step, accepted, allow_empty, groups='arrived') }}

{% endtest %}
