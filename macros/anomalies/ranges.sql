{#
The second step of the anomaly method: the span of the forecasts, and a margin as wide as their earlier errors call for.
The margins are NULL where there is too little history.
#}
{% macro ranges(series, grain, outages, sensitivity) %}
{%- set seasons = dyetest.calendar(grain).seasons %}
{%- set earlier = dyetest.periods_learnt_from(91) %}
{#- When clocks change, the shape of the day and of the week moves by an hour. #}
{%- set shifted = [23, 25, 167, 169] if grain == 'hour' else [] %}
{%- set others = ['by_long_season'] if seasons | length > 1 else [] %}
{%- for distance in shifted %}
{%- do others.append('by_shifted_' ~ distance) %}
{%- endfor %}

with forecasts as (
    {{ dyetest.forecast(series, grain, outages, shifted) }}
),

errors as (
    select
        *,
        {{ dyetest.gather('case when has_begun then abs(trusted - by_last) end', earlier) }} as trusted_errors,
        {{ dyetest.gather('learnt - by_last', earlier) }} as moves,
        {{ dyetest.gather('case when has_begun then abs(learnt - by_season) end', earlier) }} as seasonal_errors,
        count(case when has_begun then learnt - by_season end) over {{ earlier }} as seasonal_history,
        sum(abs(learnt - by_last) - abs(learnt - by_season)) over {{ earlier }} as seasonal_gain,
        count(case when has_begun then learnt end) over {{ earlier }} as error_count,
        min(learnt) over {{ earlier }} as least_seen,
        count(observed) over {{ earlier }} >= 0.9 * count(*) over {{ earlier }} as seldom_absent
    from forecasts
),

summarised as {{ dyetest.taken_once() }} (
    select
        *,
        {{ dyetest.quantile('moves', 0.9) }} as surge,
        -{{ dyetest.quantile('moves', 0.1) }} as dip,
        {{ dyetest.quantile('seasonal_errors', 0.8) }} as seasonal_miss
    from errors
),

-- A season has a say while it is untried, has helped or repeats itself. Where it explains most of the movement it
-- speaks alone: a Sunday's value is wrong on a Tuesday.
weighed as (
    select
        *,
        do_cycles_agree or seasonal_history < {{ seasons[0] }} or seasonal_gain > 0 as is_season_useful,
        seasonal_history >= 7 and (3 * seasonal_miss < surge or 3 * seasonal_miss < dip) as is_seasonal
    from summarised
),

spanned as {{ dyetest.taken_once() }} (
    select
        group_value,
        metric,
        era,
        step,
        observed,
        noise,
        history,
        error_count,
        usual,
        by_level,
        case when is_seasonal or is_season_useful then by_season end as by_useful_season,
        trend,
        least_seen,
        is_seasonal,
        seldom_absent,
        {%- for extreme, name in [('least', 'lowest'), ('greatest', 'highest')] %}
        case
            when is_seasonal and by_season is not null then {{ dyetest.extreme_of(extreme, ['by_season'] + others) }}
            when is_season_useful then {{ dyetest.extreme_of(extreme, ['by_last', 'by_level', 'by_season'] + others) }}
            else {{ dyetest.extreme_of(extreme, ['by_last', 'by_level'] + others) }}
        end as {{ name }},
        {%- endfor %}
        coalesce(
            case
                when is_seasonal then {{ dyetest.quantile('seasonal_errors', 0.5) }}
                else {{ dyetest.quantile('trusted_errors', 0.5) }}
            end,
            0
        ) as typical_error,
        -- With fewer errors, one long incident would be a tenth of them.
        case when error_count > 80 and not is_seasonal then surge else 0 end as usual_surge
    from weighed
),

widened as (
    select
        *,
        {%- for name, times, most in [('dip_room', 12, 0.3), ('rise_room', 10, 0.25)] %}
        case
            -- After an accepted new level, the first weekend or night must not be news again.
            when lowest is not null and history >= case when era > 0 then {{ seasons[0] if others else 4 }} else 4 end
                then greatest(
                    -- Few errors say little, so a short history widens the range.
                    4 * (1 + 4e0 / greatest(error_count, 4)) * typical_error,
                    -- Real series make rare moves far beyond their typical one, but seldom beyond this share.
                    least({{ times }} * typical_error, {{ most }} * abs(lowest + highest) / 2),
                    -- A flat history is no hair trigger.
                    0.05 * abs(lowest + highest) / 2,
                    4 * coalesce(noise, 0)
                )
        end as {{ name }},
        {%- endfor %}
        -- A day may have 23 or 25 hours.
        case when {{ dyetest.clocks_changed('step') if grain == 'day' else 'false' }} then 1 / 24e0 else 0 end
            as stretch
    from spanned
)

select
    group_value,
    metric,
    era,
    step,
    observed,
    history,
    usual,
    by_level,
    by_useful_season,
    trend,
    is_seasonal,
    seldom_absent,
    lowest - stretch * abs(lowest) as lowest,
    highest + stretch * abs(highest) as highest,
    -- What has always been positive is never expected to reach zero.
    case
        when least_seen > 0 and widened.lowest > 0 and dip_room > 0.9 * widened.lowest then 0.9 * widened.lowest
        else dip_room
    end / {{ sensitivity }} as room_below,
    -- Real surges are larger than real dips, and far larger in a series that comes in bursts.
    case when 4 * usual_surge > 1.5 * rise_room then 4 * usual_surge else 1.5 * rise_room end
    / {{ sensitivity }} as room_above
from widened

{% endmacro %}
