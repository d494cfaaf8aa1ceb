{#
The grain that a period column is written in: the coarsest at which no two of its values fall together.
Where `period` is a time without its offset, `instant` has the offset.
#}
{% macro infer_grain(model, period, instant=none) %}
{%- set next_day = dyetest.numbered_day('day_step + 1') %}

with periods as (
    select distinct
        {{ period }} as period,
        {{ instant or period }} as instant
    from {{ model }}
),

stepped as (
    select
        {{ dyetest.try_as('period', 'timestamp') }} as moment,
        {{ dyetest.to_moment('instant') }} as utc_moment,
        {{ dyetest.to_step('period', 'day') }} as day_step,
        {{ dyetest.to_step('period', 'month') }} as month_step
    from periods
)

select
    case
        when count(distinct moment) > count(distinct day_step)
            then
                case
                    -- Some time zones are half an hour off.
                    when max(extract(minute from moment) + extract(second from moment)) = 0 then 'hour'
                    when max(extract(minute from utc_moment) + extract(second from utc_moment)) = 0 then 'hour'
                    else 'day'
                end
        -- Two days say little, unless both start a month or both end one.
        when
            count(distinct day_step) = 2
            and (max(extract(day from moment)) = 1 or max(extract(day from {{ next_day }})) = 1)
            then 'month'
        when count(day_step) > 0 and count(distinct month_step) < 3 and count(distinct day_step) < 3 then 'day'
        when count(distinct day_step) <= count(distinct month_step)
            then
                case
                    when count(distinct month_step) > 2 and count(distinct mod(month_step, 3)) = 1 then 'quarter'
                    else 'month'
                end
        when count(distinct mod(day_step, 7)) = 1 then 'week'
        else 'day'
    end as grain
from stepped

{% endmacro %}
