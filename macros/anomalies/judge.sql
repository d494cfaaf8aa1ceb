{#
The anomaly method: `forecast`, `ranges`, then `incidents`. Gives each period of `series` with its verdict, and a NULL
range where there is too little history. Periods too old to bear on `first_step` (see `window_start`) are
left out.
#}
{% macro judge(series, grain, sensitivity=1, outages=true, accepted=none, first_step=none) %}
{%- set sensitivity = dyetest.above_zero('sensitivity', sensitivity) %}
{%- set calendar = dyetest.calendar(grain) %}
{%- set in_order = 'partition by group_value, metric, era order by step' %}

with eras as (
    select
        *,
        0
        {%- for entry in dyetest.accepted_entries(accepted) if 'new_level_from' in entry %}
        + case when {{ dyetest.is_accepted(entry, grain) }} then 1 else 0 end
        {%- endfor %} as era
    from {{ series }}
    {%- if first_step %}
    cross join {{ first_step }} as latest
    -- An incident may have begun a memory ago, and looks back over another.
    -- Its forecasts need three cycles and their errors.
    where step >= latest.start_step - {{ 2 * calendar.memory + 3 * calendar.seasons[-1] + 91 + 14 }}
    {%- endif %}
),

ranges as (
    {{ dyetest.analysed_apart(dyetest.ranges('eras', grain, outages, sensitivity)) }}
),

checked as (
    select
        *,
        room_below is not null and coalesce(
            observed < lowest - room_below or observed > highest + room_above,
            seldom_absent and lag(observed) over ({{ in_order }}) is not null
        ) as is_outside
    from ranges
),

paired as (
    select
        *,
        {{ dyetest.to_text('era') }} || ' ' || {{ dyetest.to_text('length(metric)') }}
        || ' ' || metric || group_value as series_id,
        is_outside and not coalesce(lag(is_outside) over ({{ in_order }}), false) as is_first,
        count(case when is_outside then 1 end) over ({{ in_order }} rows between 14 preceding and 1 preceding)
            as recent_anomalies,
        {#- The shares of one column are no peers: when one grows, the others must shrink. #}
        {{ dyetest.is_shared() if outages else 'false' }} as is_shared
    from checked
),

flagged as (
    select
        *,
        max(case when is_first then step end) over ({{ in_order }} rows unbounded preceding) as run_start,
        {{ dyetest.computed_once() }} as once
    from paired
),

incidents as (
    {{ dyetest.incidents('flagged', grain, outages) }}
),

decided as (
    select
        flagged.group_value,
        flagged.metric,
        flagged.step,
        flagged.observed,
        {%- for column in ['lowest', 'highest', 'room_below', 'room_above'] %}
        coalesce(incidents.{{ column }}, flagged.{{ column }}) as {{ column }},
        {%- endfor %}
        coalesce(incidents.is_wrong, flagged.is_first or (flagged.is_outside and not flagged.is_shared)) as is_anomaly,
        coalesce(incidents.onset, flagged.run_start) as onset
    from flagged
    left join incidents on flagged.series_id = incidents.series_id and flagged.step = incidents.step
)

select
    group_value,
    metric,
    step,
    observed,
    lowest - room_below as expected_low,
    highest + room_above as expected_high,
    case
        when room_below is null or observed is null then null
        when observed between lowest and highest then 0
        when observed - highest >= {{ 1000 * sensitivity }} * room_above then 1000
        when lowest - observed >= {{ 1000 * sensitivity }} * room_below then -1000
        when observed > highest then (observed - highest) / room_above / {{ sensitivity }}
        else (observed - lowest) / room_below / {{ sensitivity }}
    end as score,
    is_anomaly,
    case when is_anomaly then onset end as open_since
from decided

{% endmacro %}


{# For a period outside its range: the move is moderate, and most other groups went half a margin the same way. #}
{% macro is_shared() -%}
    {%- set peers = '(partition by metric, step)' -%}
    {{ dyetest.is_moderate() }}
    and case
        when observed < lowest then count(case when observed < lowest - room_below / 2 then 1 end) over {{ peers }}
        else count(case when observed > highest + room_above / 2 then 1 end) over {{ peers }}
    end - 1 > (count(room_below) over {{ peers }} - 1) / 2e0
{%- endmacro %}
