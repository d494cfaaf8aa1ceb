{# The newest periods beside what is usual for them. A verdict depends only on the four comparable periods before. #}

{#
One row for each of the `latest` newest periods up to `last_step`, for the whole table and for each group of `by`.
Days are compared with the same weekday, unless `season` says otherwise. Weeks are counted back from the newest day, so
that the last is whole. What is usual leaves out the highest and the lowest, so that one bad period does not move it.
#}
{% macro recent_periods(relation, period, grain, last_step, latest, by=none, value='1', season=none) %}
{%- set unit = dyetest.finest_grain(grain) %}
{%- set size = 7 if grain == 'week' else 1 %}
{%- set season = dyetest.above_zero('season', season or {'day': 7, 'hour': 24}.get(grain, 1)) | int %}
with arrived as (
    select
        {{ dyetest.group_label(by) }} as group_value,
        {{ dyetest.to_step(dyetest.required('period', period), unit) }} as step,
        count(*) as row_count,
        count({{ value }}) as value_count,
        sum({{ dyetest.to_double(1) }} * {{ value }}) as total,
        sum(abs({{ dyetest.to_double(1) }} * {{ value }})) as size
    from {{ relation }}
    group by 1, 2
),

spaced as (
    select
        step,
        step - lag(step) over (order by step) as distance
    from arrived
    where step <= {{ last_step }}
),

newest as (
    select
        max(step) as last_step,
        max(step) - min(case when distance between 1 and {{ season * size }} then step end) as regular_span
    from spaced
),

-- Each period counts once for itself (turn 0), and once for each of the four later ones that it is compared with.
periods as (
    select
        case when totals.is_total then '(all)' else arrived.group_value end as group_value,
        newest.last_step,
        newest.regular_span,
        turns.turn,
        cast(floor((newest.last_step - arrived.step) / {{ size }}e0) as integer) - turns.turn * {{ season }} as ago,
        sum(arrived.row_count) as row_count,
        {{ dyetest.without_rounding('sum(arrived.total)', 'sum(arrived.size)') }}
        / nullif(sum(arrived.value_count), 0) as average
    from arrived
    inner join newest on arrived.step <= newest.last_step
    cross join (select 0 as turn {%- for turn in range(1, 5) %} union all select {{ turn }}{% endfor %}) as turns
    cross join (select true as is_total{{ ' union all select false' if by }}) as totals
    group by 1, 2, 3, 4, 5
),

compared as (
    select
        group_value,
        ago,
        last_step - (ago + 1) * {{ size }} + 1 as step,
        max(regular_span) / {{ season * size }}e0 as seasons_of_history,
        sum(case when turn = 0 then row_count else 0 end) as row_count,
        max(case when turn = 0 then average end) as average,
        count(case when turn > 0 then 1 end) as earlier_periods,
        sum(case when turn > 0 then row_count else 0 end) - max(case when turn > 0 then row_count else 0 end)
            as rows_but_highest,
        min(case when turn > 0 then row_count end) as lowest_rows,
        count(case when turn > 0 then average end) as earlier_averages,
        sum(case when turn > 0 then average end) - max(case when turn > 0 then average end)
        - min(case when turn > 0 then average end) as middle_averages,
        sum(case when turn > 0 then abs(average) end) as size
    from periods
    where ago between -1 and {{ dyetest.above_zero('latest', latest) | int }}
    group by group_value, ago, last_step
),

-- A period with no rows is the lowest of the four.
usual as (
    select
        *,
        (rows_but_highest - case when earlier_periods = 4 then lowest_rows else 0 end) / 2e0 as middle_rows
    from compared
),

-- When clocks change, a day may lack an hour, and the busy hours come an hour earlier or later.
adjusted as (
    select
        *,
        case
            {%- if grain == 'day' %}
            when {{ dyetest.clocks_changed('step') }} then middle_rows * 23 / 24
            {%- elif grain == 'hour' %}
            {%- set in_order = 'partition by group_value order by ago' %}
            when {{ dyetest.clocks_changed(dyetest.day_of_hour('step'), 3) }}
                then case
                    when lead(ago) over ({{ in_order }}) - lag(ago) over ({{ in_order }}) = 2
                        then min(middle_rows) over ({{ in_order }} rows between 1 preceding and 1 following)
                    else 0
                end
            {%- endif %}
            when true then middle_rows
        end as usual_rows
    from usual
)

select
    group_value,
    {{ dyetest.step_label('step', unit) }} as period,
    ago,
    row_count,
    average,
    sum(row_count) over (partition by ago) as table_rows,
    seasons_of_history,
    middle_rows,
    usual_rows,
    case
        when earlier_averages > 2 then {{ dyetest.without_rounding('middle_averages', 'size') }} / (earlier_averages - 2)
    end as usual_average
from adjusted
where ago between 0 and {{ latest | float | int - 1 }}
{% endmacro %}


{% macro finest_grain(grain) %}
    {{ return('day' if grain == 'week' else grain) }}
{% endmacro %}


{# Small counts vary by chance, so a shortfall must also be three times the square root of the usual count. #}
{% macro volume_shortfalls(recent, at_least, allow_empty_periods=false) %}
select
    group_value,
    period,
    row_count as observed,
    usual_rows as usual
from {{ recent }}
where
    row_count < {{ dyetest.share('at_least', at_least) }} * usual_rows
    and usual_rows - row_count > 3 * sqrt(usual_rows)
    {%- if allow_empty_periods %}
    and table_rows > 0
    {%- endif %}
{% endmacro %}


{# A period with under half of its usual rows may still be loading, and its average says little. #}
{% macro unusual_averages(recent, within) %}
{%- set factor = dyetest.above_zero('within', within) %}
select
    group_value,
    period,
    average as observed,
    usual_average as usual
from {{ recent }}
where
    usual_average <> 0
    and 2 * row_count >= usual_rows
    and row_count > 0
    and not coalesce(average / nullif(usual_average, 0) between {{ 1 / factor }} and {{ factor }}, false)
{% endmacro %}


{# The rows of `parents`, each with a 1 if a row of `children` refers to it. #}
{% macro with_children(parents, field, children, column_name) %}
(
    select
        parents.*,
        case when referred.dyetest_key is null then 0 else 1 end as has_child
    from {{ parents }} as parents
    left join (select distinct {{ column_name }} as dyetest_key from {{ children }} as children) as referred
        on parents.{{ field }} = referred.dyetest_key
) as checked
{% endmacro %}


{% macro childless_periods(recent, at_least) %}
select
    group_value,
    period,
    average as observed,
    usual_average as usual
from {{ recent }}
where average < {{ dyetest.share('at_least', at_least) }}
{% endmacro %}


{#
The last select of these tests. With nothing to evaluate, a test must not pass. For one that `needs_history`, that
includes a table that is too young, or never had rows at this grain. It does not include one that resumes after a pause.
#}
{% macro recent_findings(found, recent, closed=none, needs_history=false) %}
select
    group_value,
    period,
    observed,
    usual
from {{ found }}
where
    true
    {%- for day in dyetest.as_list(closed) %}
    and period not like {{ dyetest.quoted('%' ~ day) }}
    {%- endfor %}

union all

select
    '(all)' as group_value,
    'no recent rows to compare' as period,
    0 as observed,
    0 as usual
from (
    select
        coalesce(max(middle_rows), 0) as most_rows,
        coalesce(max(seasons_of_history), 0) as seasons,
        count(average) as averages
    from {{ recent }}
) as counted
where {{ 'most_rows = 0 and seasons < 4' if needs_history else 'averages = 0' }}{{ dyetest.unless_dry_run() }}
{% endmacro %}
