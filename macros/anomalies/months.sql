{#
The season of the month, such as a billing run on each 1st. Adds to daily forecasts the two middle values of how far this
date stood from its weekday in the last four months. So a peak in two of them is allowed, and in three, expected.
#}
{% macro month_season(forecasts) %}
{#- Dates are told apart by the day after, so that the last days of all months are one. #}
{%- set date = 'substring(' ~ dyetest.step_label('step + 1', 'day') ~ ', 9, 2)' %}
{%- set same_date = '(partition by group_value, metric, era, date_in_month order by step)' %}

with dated as (
    select
        *,
        {{ date }} as date_in_month
    from ({{ forecasts }}) as weekly
),

-- The first week had no forecast, and borrows today's level.
looked_back as (
    select
        *,
        {%- for month in [1, 2, 3, 4] %}
        coalesce(
            lag(learnt - by_season, {{ month }}) over {{ same_date }},
            lag(learnt, {{ month }}) over {{ same_date }} - usual
        ) as month_{{ month }}{{ ',' if not loop.last }}
        {%- endfor %}
    from dated
)

{#- While there is only one earlier month, a peak in it counts twice. #}
{%- set newer = 'coalesce(month_1, 0), coalesce(month_2, case when month_1 > 0 then month_1 else 0 end)' %}
{%- set older = 'coalesce(month_3, 0), coalesce(month_4, 0)' %}
{%- set middle = 'greatest(least({0}), least({1})), least(greatest({0}), greatest({1}))'.format(newer, older) %}

select
    *,
    least({{ middle }}) as month_low,
    greatest({{ middle }}) as month_high
from looked_back

{% endmacro %}


{#
A date's peak or dip counts where it stands out from the moves of other days. A dip is never demanded, and takes three
months to be allowed, as outages may fall on one date by chance.
#}
{% macro month_range(weighed) %}

select
    *,
    case
        when month_low > least_month or month_high < -least_month then by_season + month_low
        when by_season - by_off_week > least_month then by_off_week
    end as month_lowest,
    case when month_high > least_month then by_season + month_high end as month_highest,
    case when month_high > least_month and usual > 0 then 1 + month_high / usual else 1 end as month_size
from (
    select
        *,
        greatest(3 * case when is_seasonal then seasonal_miss else greatest(surge, dip) end, 0.05 * abs(usual))
            as least_month
    from {{ weighed }}
) as gated

{% endmacro %}
