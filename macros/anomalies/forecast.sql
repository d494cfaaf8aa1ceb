{#
The first step of the anomaly method: what each period should hold, going by earlier periods alone.

`series` has one row per group_value, metric and step, with `observed`, `noise` (the least spread that chance gives)
and `era`: history starts anew in each.
With `outages`, zeros are taken for a dead feed and not for a new level, until they are most of the memory.
`shifted` lists how many hours back to look as well, in the days after clocks change.
#}
{% macro forecast(series, grain, outages, shifted) %}
{%- set calendar = dyetest.calendar(grain) %}
{%- set recent = dyetest.periods_learnt_from(14) %}
{%- set in_order = 'partition by group_value, metric, era order by step' %}
{%- set back = '(' ~ in_order ~ ' range between {0} preceding and {0} preceding)' %}

with zeros as (
    select
        *,
        {{ 'observed = 0' if outages else 'false' }}
        and avg(case when observed = 0 then 1e0 else 0e0 end)
            over ({{ in_order }} rows {{ calendar.memory }} preceding) < 0.5 as is_rare_zero,
        sum(abs(observed)) over ({{ in_order }} rows 2 preceding) = 0 as is_third_zero,
        -- Zeros before a feed's first value say nothing of how much it varies.
        max(abs(observed)) over ({{ in_order }} rows {{ calendar.memory }} preceding) > 0 as has_begun
    from {{ series }}
),

-- Windows count periods that were learnt from, so that an outage of any length does not empty them.
numbered as (
    select
        *,
        case when not (is_rare_zero and is_third_zero) then observed end as learnt,
        case when not is_rare_zero then observed end as level_value,
        observed - lag(observed) over ({{ in_order }}) as rise,
        count(case when not (is_rare_zero and is_third_zero) then observed end)
            over ({{ in_order }} rows between unbounded preceding and 1 preceding) as history
    from zeros
),

gathered as (
    select
        *,
        {{ dyetest.gather('level_value', recent) }} as recent_values,
        {{ dyetest.gather('rise', recent) }} as recent_rises,
        step - avg(case when level_value is not null then step end) over {{ recent }} as recent_age
    from numbered
),

summarised as {{ dyetest.taken_once() }} (
    select
        group_value,
        metric,
        era,
        step,
        observed,
        noise,
        learnt,
        level_value,
        has_begun,
        history,
        recent_age,
        rise,
        {{ dyetest.quantile('recent_values', 0.25) }} as lower_quartile,
        {{ dyetest.quantile('recent_values', 0.5) }} as usual,
        {{ dyetest.quantile('recent_values', 0.75) }} as upper_quartile,
        -- A trend counts when most of the recent changes go one way.
        case
            when {{ dyetest.quantile('recent_rises', 0.15) }} > 0 or {{ dyetest.quantile('recent_rises', 0.85) }} < 0
                then {{ dyetest.quantile('recent_rises', 0.5) }}
            else 0
        end as trend
    from gathered
),

-- An outlier is no guide to the next period, unless the feed has only now begun. A real shift stops being one when it
-- has moved the median.
screened as (
    select
        *,
        usual + trend * recent_age as by_level,
        case when history >= {{ [calendar.seasons[0], 14] | min }} then coalesce(learnt - usual, 0) end as departure,
        case
            when
                history < 4{{ ' or usual = 0' if outages }}
                or abs(learnt - usual - trend * recent_age) <= greatest(
                    case when learnt > usual then 1.0 else 0.5 end * abs(usual),
                    4 * least(upper_quartile - usual, usual - lower_quartile)
                )
                then level_value
        end as trusted
    from summarised
),

-- How far this place in each season stood from the usual level. The first cycle had none, and borrows today's.
remembered as (
    select
        *,
        {%- for season in calendar.seasons %}
        {%- for cycle in [1, 2, 3] %}
        {%- set window = back.format(season * cycle) %}
        coalesce(first_value(departure) over {{ window }}, first_value(learnt) over {{ window }} - usual)
            as departure_{{ season }}_{{ cycle }},
        {%- endfor %}
        {%- endfor %}
        {%- if shifted %}
        {{ dyetest.clocks_changed(dyetest.day_of_hour('step'), 3) }} as is_after_clock_change,
        {%- endif %}
        {%- for distance in shifted %}
        first_value(learnt) over {{ back.format(distance) }} as shifted_{{ distance }},
        {%- endfor %}
        {{ dyetest.gather('trusted', '(' ~ in_order ~ ' rows between 14 preceding and 1 preceding)') }}
            as trusted_values
    from screened
)

select
    group_value,
    metric,
    era,
    step,
    observed,
    noise,
    rise,
    learnt,
    trusted,
    has_begun,
    history,
    usual,
    trend,
    by_level,
    {%- for distance in shifted %}
    case when is_after_clock_change then shifted_{{ distance }} end as by_shifted_{{ distance }},
    {%- endfor %}
    {%- for season in calendar.seasons %}
    {%- set cycle = 'departure_' ~ season ~ '_' %}
    {#- The middle one of three cycles, so that one bad day does not come back as a season. #}
    case
        when {{ cycle }}1 is not null
            then usual + {{ dyetest.middle_of(
                cycle ~ 1,
                'coalesce(' ~ cycle ~ '2, ' ~ (cycle ~ 1 if loop.first else 0) ~ ')',
                'coalesce(' ~ cycle ~ '3, 0)'
            ) }}
    end as {{ 'by_season' if loop.first else 'by_long_season' }},
    {%- endfor %}
    {%- set cycle = 'departure_' ~ calendar.seasons[0] ~ '_' %}
    abs({{ cycle }}1 - {{ cycle }}2) + abs({{ cycle }}1 - {{ cycle }}3) < abs({{ cycle }}1) / 2 as do_cycles_agree,
    {%- if grain == 'day' %}
    -- The 1st and the 15th are one weekday, whose peak is not due on the 22nd.
    case
        when {{ cycle }}1 > abs(usual) / 2 and {{ cycle }}3 > abs(usual) / 2 and {{ cycle }}2 < {{ cycle }}1 / 2
            then usual + {{ cycle }}2
    end as by_off_week,
    {%- endif %}
    coalesce({{ dyetest.last_of('trusted_values') }} + trend, by_level) as by_last
from remembered

{% endmacro %}


{# A window. These are written out wherever they are used, since not every engine has the `window` clause. #}
{% macro periods_learnt_from(count) -%}
    (partition by group_value, metric, era order by history range between {{ count }} preceding and 1 preceding)
{%- endmacro %}
