{#
The second half of the anomaly method: a range around the forecasts, as wide as their earlier errors call for.
Gives every period of `series` (see `forecast`), with a NULL range where there is too little history.
#}
{% macro judge(series, grain, sensitivity=1, outages=true) %}
{%- set sensitivity = dyetest.above_zero('sensitivity', sensitivity) %}
{%- set seasons = dyetest.calendar(grain).seasons %}
{%- set long_season = 'by_long_season' if seasons | length > 1 else 'null' %}

with forecasts as (
    {{ dyetest.forecast(series, grain, outages) }}
),

errors as (
    select
        *,
        {{ dyetest.gather('abs(trusted - by_last)', 'earlier') }} as trusted_errors,
        {{ dyetest.gather('abs(learnt - by_last)', 'earlier') }} as plain_errors,
        {{ dyetest.gather('abs(learnt - by_season)', 'earlier') }} as seasonal_errors,
        count(learnt - by_season) over earlier as seasonal_history,
        sum(abs(learnt - by_last) - abs(learnt - by_season)) over earlier as seasonal_gain,
        min(learnt) over earlier as least_seen,
        count(observed) over earlier >= 0.9 * count(*) over earlier as seldom_absent
    from forecasts
    window earlier as (partition by group_value, metric order by history range between 91 preceding and 1 preceding)
),

-- A season has a say while it is untried or has helped. Where it explains most of the movement it speaks alone:
-- a Sunday's value is wrong on a Tuesday.
weighed as (
    select
        *,
        case when seasonal_history < {{ seasons[0] }} or seasonal_gain > 0 then by_season end as by_useful_season,
        seasonal_history >= 7
        and 3 * {{ dyetest.quantile('seasonal_errors', 0.8) }} < {{ dyetest.quantile('plain_errors', 0.8) }}
            as is_seasonal
    from errors
),

centred as (
    select
        group_value,
        metric,
        step,
        observed,
        noise,
        history,
        least_seen,
        seldom_absent and lag(observed) over (partition by group_value, metric order by step) is not null as is_due,
        case
            when is_seasonal and by_season is not null then least(by_season, {{ long_season }})
            else least(by_last, by_level, by_useful_season, {{ long_season }})
        end as lowest,
        case
            when is_seasonal and by_season is not null then greatest(by_season, {{ long_season }})
            else greatest(by_last, by_level, by_useful_season, {{ long_season }})
        end as highest,
        case
            when is_seasonal then {{ dyetest.quantile('seasonal_errors', 0.5) }}
            else {{ dyetest.quantile('trusted_errors', 0.5) }}
        end as typical_error
    from weighed
),

widened as (
    select
        *,
        case
            when history >= 4
                then greatest(
                    -- Few errors say little, so a short history widens the range.
                    4 * (1 + 4.0 / history) * typical_error,
                    -- Real series make rare moves far beyond their typical one, but seldom beyond a quarter.
                    least(10 * typical_error, 0.25 * abs(lowest + highest) / 2),
                    -- A flat history is no hair trigger.
                    0.05 * abs(lowest + highest) / 2,
                    4 * noise
                )
        end as room
    from centred
),

-- Real surges are larger than real dips. What has always been positive is never expected to reach zero.
bounded as (
    select
        *,
        1.5 * room as room_above,
        case when least_seen > 0 and lowest > 0 and room > 0.9 * lowest then 0.9 * lowest else room end as room_below
    from widened
),

scored as (
    select
        *,
        lowest - room_below / {{ sensitivity }} as expected_low,
        highest + room_above / {{ sensitivity }} as expected_high,
        case
            when room is null or observed is null then null
            when observed > highest then least((observed - highest) / nullif(room_above, 0), 1000)
            when observed < lowest then greatest((observed - lowest) / nullif(room_below, 0), -1000)
            else 0
        end as score
    from bounded
)

select
    group_value,
    metric,
    step,
    observed,
    expected_low,
    expected_high,
    score,
    room is not null and coalesce(observed < expected_low or observed > expected_high, is_due) as is_anomaly
from scored

{% endmacro %}
