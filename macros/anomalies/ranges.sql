{#
The second step of the anomaly method: the span of the forecasts, and a margin as wide as their earlier errors call for.
The margins are NULL where there is too little history.
#}
{% macro ranges(series, grain, outages, sensitivity) %}
{%- set seasons = dyetest.calendar(grain).seasons %}
{%- set tuned = dyetest.anomaly_constants() %}
{#- A season's busy hours err far more than its typical one. #}
{%- set errors = 'case when is_seasonal then 12 else %s end' % tuned.hourly_errors
    if grain == 'hour' else tuned.errors %}
{%- set earlier = dyetest.periods_learnt_from(91) %}
{#- When clocks change, the shape of the day and of the week moves by an hour. #}
{%- set shifted = [23, 25, 167, 169] if grain == 'hour' else [] %}
{%- set others = ['by_long_season'] if seasons | length > 1 else [] %}
{%- for distance in shifted %}
{%- do others.append('by_shifted_' ~ distance) %}
{%- endfor %}
{%- set forecasts = dyetest.forecast(series, grain, outages, shifted) %}
{%- set has_months = grain == 'day' %}
{%- set foreseen = ['by_last', 'observed - rise', 'by_season'] + ['by_season + month_low'] * has_months %}

with forecasts as (
    {{ dyetest.month_season(forecasts) if has_months else forecasts }}
),

errors as (
    select
        *,
        {{ dyetest.gather('case when has_begun then abs(trusted - by_last) end', earlier) }} as trusted_errors,
        {{ dyetest.gather('learnt - by_last', earlier) }} as moves,
        {{ dyetest.gather('case when has_begun then abs(learnt - by_season) end', earlier) }} as seasonal_errors,
        -- An incident of any length makes only one leap.
        {{ dyetest.gather('learnt - ' ~ dyetest.extreme_of('greatest', foreseen), earlier) }} as leaps,
        count(case when has_begun then learnt - by_season end) over {{ earlier }} as seasonal_history,
        sum(abs(learnt - by_last) - abs(learnt - {{ 'coalesce(by_off_week, by_season)' if has_months else 'by_season' }}))
            over {{ earlier }} as seasonal_gain,
        count(case when has_begun then learnt end) over {{ earlier }} as error_count,
        min(learnt) over {{ earlier }} as least_seen,
        count(observed) over {{ earlier }} >= 0.9 * count(*) over {{ earlier }} as seldom_absent
    from forecasts
),

summarised as {{ dyetest.taken_once() }} (
    select
        *,
        {{ dyetest.quantile('moves', 0.9) }} as surge,
        {{ dyetest.quantile('leaps', 0.95) }} as burst,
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
        seasonal_history >= 7 and seasonal_gain > 0 and (3 * seasonal_miss < surge or 3 * seasonal_miss < dip) as is_seasonal
    from summarised
),
{%- if has_months %}

monthly as (
    {{ dyetest.month_range('weighed') }}
),
{%- endif %}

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
        by_last,
        case when is_seasonal or is_season_useful then by_season end as by_useful_season,
        trend,
        least_seen,
        is_seasonal,
        seldom_absent,
        {%- for extreme, name in [('least', 'lowest'), ('greatest', 'highest')] %}
        case
            {%- if has_months %}
            when month_{{ name }} is not null then month_{{ name }}
            {%- endif %}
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
        ){{ ' * month_size' if has_months }} as typical_error,
        -- With fewer leaps, two incidents would be a twentieth of them.
        case when error_count > 40 then burst else 0 end as usual_burst
    from {{ 'monthly' if has_months else 'weighed' }}
),

widened as (
    select
        *,
        case
            -- After an accepted new level, the first weekend or night must not be news again.
            when lowest is not null and history >= case when era > 0 then {{ seasons[0] if others else 4 }} else 4 end
                then greatest(
                    -- Few errors say little, so a short history widens the range.
                    4 * (1 + 4e0 / greatest(error_count, 4)) * typical_error,
                    -- Real series make rare moves far beyond their typical one, but seldom beyond this share.
                    least({{ errors }} * typical_error, {{ tuned.share }} * abs(lowest + highest) / 2),
                    -- A flat history is no hair trigger.
                    0.05 * abs(lowest + highest) / 2,
                    4 * coalesce(noise, 0)
                )
        end as room,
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
    by_last,
    by_useful_season,
    trend,
    is_seasonal,
    seldom_absent,
    lowest - stretch * abs(lowest) as lowest,
    highest + stretch * abs(highest) as highest,
    -- What has always been positive is never expected to reach zero.
    case
        when least_seen > 0 and widened.lowest > 0 and room > 0.9 * widened.lowest then 0.9 * widened.lowest
        else room
    end / {{ sensitivity }} as room_below,
    -- Real surges are larger than real dips, and far larger in a series that comes in bursts.
    case when {{ tuned.bursts }} * usual_burst > 1.25 * room then {{ tuned.bursts }} * usual_burst else 1.25 * room end
    / {{ sensitivity }} as room_above
from widened

{% endmacro %}
