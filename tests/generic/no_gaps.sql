{#
Fails where the table, or a group or entity of `by`, had rows in one period and has none in the next, and on rows
whose period can't be read. An absence is reported once, in its first period.
With `min_share`, only periods count that lost more than that share of the groups.
#}
{% test no_gaps(model, period, grain, by=none, min_share=0, latest=none, accepted=none) %}

{%- set period = dyetest.column_sql(model, dyetest.required('period', period)) %}
{%- set first_step = dyetest.window_start('steps', grain, latest, model, period) %}

with arrived as (
    select
        {{ dyetest.label_of(model, by) }} as group_value,
        {{ dyetest.to_step(period, grain) }} as step
    from {{ model }}
),

steps as (
    select
        step,
        count(*) as row_count,
        {{ 'count(distinct group_value)' if min_share else 0 }} as group_count,
        {{ dyetest.computed_once() }} as once
    from arrived
    group by step
),

-- A gap in the window starts right after a period with rows, so nothing older than that bears on it.
recent as (
    select * from arrived
    {%- if first_step %}
    where step >= (select latest.start_step - 1 from {{ first_step }} as latest)
    {%- endif %}
),

-- Most groups have no gap, and counting shows that without sorting them.
suspects as (
    select group_value
    from recent
    group by group_value
    having count(distinct step) <= (select max(steps.step) from steps) - min(step)
),

followed as (
    select
        group_value,
        step,
        lead(step) over (partition by group_value order by step) as next_step
    from recent
    where step is not null and group_value in (select suspects.group_value from suspects)
),

last_seen as (
    select
        group_value,
        step,
        count(*) over (partition by step) as lost_groups
    from followed
    where coalesce(next_step, (select max(steps.step) + 1 from steps)) > step + 1
),

gaps as (
    select
        last_seen.group_value,
        'rows' as metric,
        last_seen.step + 1 as step,
        0 as observed,
        1 as expected_low,
        null as expected_high,
        null as score
    from last_seen
    inner join steps on last_seen.step = steps.step
    where last_seen.lost_groups > {{ dyetest.share('min_share', min_share) }} * steps.group_count

    union all

    select
        '(all)' as group_value,
        'rows without a readable period' as metric,
        step,
        row_count as observed,
        0 as expected_low,
        0 as expected_high,
        null as score
    from steps
    where step is null
)

{{ dyetest.findings('gaps', 'steps', grain, first_step, accepted, groups='arrived') }}

{% endtest %}
