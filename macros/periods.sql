{# Periods as whole numbers (steps), so that neighbours are one apart at any grain. #}

{#
What a grain is counted in, how many of those make a period, and its seasons in periods.
An incident stays open for at most `memory` periods, and a moderate one for `patience`.
#}
{% macro calendar(grain) %}
    {%- set grains = {
        'hour': {'unit': 'hour', 'size': 1, 'seasons': [24, 168], 'memory': 1344, 'patience': 48},
        'day': {'unit': 'day', 'size': 1, 'seasons': [7, 365], 'memory': 365, 'patience': 21},
        'week': {'unit': 'day', 'size': 7, 'seasons': [52], 'memory': 52, 'patience': 4},
        'month': {'unit': 'month', 'size': 1, 'seasons': [12], 'memory': 12, 'patience': 3},
        'quarter': {'unit': 'month', 'size': 3, 'seasons': [4], 'memory': 4, 'patience': 2},
    } -%}
    {{ return(grains[dyetest.one_of('grain', grain, grains | list)]) }}
{% endmacro %}


{# The step of a date, a timestamp or ISO text (a month may be YYYY-MM). NULL for anything else. #}
{% macro to_step(period, grain) -%}
    {%- set calendar = dyetest.calendar(grain) -%}
    {%- if calendar.unit == 'month' -%}
        {%- set first_day = dyetest.try_as('substring(' ~ dyetest.to_text(period) ~ ", 1, 7) || '-01'", 'date') -%}
        {%- set units = 'extract(year from ' ~ first_day ~ ') * 12 + extract(month from ' ~ first_day ~ ') - 1' -%}
    {%- elif calendar.unit == 'day' -%}
        {%- set units = dyetest.day_number(dyetest.try_as(period, 'date')) -%}
    {%- else -%}
        {%- set moment = dyetest.to_moment(period) -%}
        {%- set days = dyetest.day_number('cast(' ~ moment ~ ' as date)') -%}
        {%- set units = days ~ ' * 24 + extract(hour from ' ~ moment ~ ')' -%}
    {%- endif -%}
    cast({{ units if calendar.size == 1 else 'floor((' ~ units ~ ') / ' ~ calendar.size ~ 'e0)' }} as integer)
{%- endmacro %}


{# Where a step starts, as text that sorts: 2026-07, 2026-07-13 or 2026-07-13 09:00. #}
{% macro step_label(step, grain) -%}
    {%- set calendar = dyetest.calendar(grain) -%}
    {%- set units = '(' ~ step ~ ') * ' ~ calendar.size -%}
    {%- if calendar.unit == 'month' -%}
        {{ dyetest.padded('floor(' ~ units ~ ' / 12e0)', 4) }}
        || '-' || {{ dyetest.padded('mod(' ~ units ~ ', 12) + 1', 2) }}
    {%- elif calendar.unit == 'day' -%}
        {{ dyetest.to_text(dyetest.numbered_day(units)) }}
    {%- else -%}
        {{ dyetest.to_text(dyetest.numbered_day(dyetest.day_of_hour(units))) }}
        || ' ' || {{ dyetest.padded('mod(' ~ units ~ ', 24)', 2) }} || ':00'
    {%- endif -%}
{%- endmacro %}


{% macro padded(number, width) -%}
    lpad({{ dyetest.to_text('cast(' ~ number ~ ' as integer)') }}, {{ width }}, '0')
{%- endmacro %}


{# Days since 1 January of the year 1, which was a Monday: weeks start on Mondays. #}
{% macro day_number(day) -%}
    {{ return(adapter.dispatch('day_number', 'dyetest')(day)) }}
{%- endmacro %}

{% macro default__day_number(day) -%}
    ({{ day }} - date '0001-01-01')
{%- endmacro %}

{% macro spark__day_number(day) -%}
    datediff({{ day }}, date '0001-01-01')
{%- endmacro %}


{% macro numbered_day(number) -%}
    {{ return(adapter.dispatch('numbered_day', 'dyetest')(number)) }}
{%- endmacro %}

{% macro default__numbered_day(number) -%}
    date '0001-01-01' + {{ number }}
{%- endmacro %}


{# Trino would round the quotient of 24.0 to one decimal, so divisors are written as doubles throughout. #}
{% macro day_of_hour(step) -%}
    cast(floor({{ step }} / 24e0) as integer)
{%- endmacro %}


{# The step of the var `as_of`, by default today. An hour is in UTC if the `period` of `relation` has a zone. #}
{% macro current_step(grain, relation=none, period=none) -%}
    {%- set as_of = (var('as_of', none) or var('dyetest_today', none) or '') | string -%}
    {%- if as_of and not modules.re.match('[0-9]{4}-[0-9]{2}-[0-9]{2}', as_of) -%}
        {{ exceptions.raise_compiler_error("The var as_of is '" ~ as_of ~ "'. Write it as YYYY-MM-DD.") }}
    {%- endif -%}
    {%- set now = dyetest.quoted(as_of) if as_of else 'current_timestamp' -%}
    {%- if grain == 'hour' and period and not as_of -%}
        case
            when (select {{ dyetest.is_zoned(period) }} from {{ relation }} where {{ period }} is not null limit 1)
                then {{ dyetest.to_step(now, grain) }}
            else {{ dyetest.current_step(grain) }}
        end
    {%- else -%}
        {{ dyetest.to_step(dyetest.to_text('cast(' ~ now ~ ' as timestamp)'), grain) }}
    {%- endif -%}
{%- endmacro %}
