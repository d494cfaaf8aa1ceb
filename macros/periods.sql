{# Periods as whole numbers (steps), so that neighbours are one apart at any grain. #}

{# What a grain is counted in, how many of those make a period, and its seasons and year in periods. #}
{% macro calendar(grain) %}
    {%- set grains = {
        'hour': {'unit': 'hour', 'size': 1, 'seasons': [24, 168], 'year': 8760},
        'day': {'unit': 'day', 'size': 1, 'seasons': [7, 365], 'year': 365},
        'week': {'unit': 'day', 'size': 7, 'seasons': [52], 'year': 52},
        'month': {'unit': 'month', 'size': 1, 'seasons': [12], 'year': 12},
        'quarter': {'unit': 'month', 'size': 3, 'seasons': [4], 'year': 4},
    } -%}
    {{ return(grains[dyetest.one_of('grain', grain, grains | list)]) }}
{% endmacro %}


{# The step of a date, a timestamp or ISO text (a month may be YYYY-MM). NULL for anything else. #}
{% macro to_step(period, grain) -%}
    {%- set calendar = dyetest.calendar(grain) -%}
    {%- if calendar.unit == 'month' -%}
        {%- set first_day = dyetest.try_as('substr(' ~ dyetest.to_text(period) ~ ", 1, 7) || '-01'", 'date') -%}
        {%- set units = 'extract(year from ' ~ first_day ~ ') * 12 + extract(month from ' ~ first_day ~ ') - 1' -%}
    {%- elif calendar.unit == 'day' -%}
        {%- set units = dyetest.day_number(dyetest.try_as(period, 'date')) -%}
    {%- else -%}
        {%- set moment = dyetest.try_as(period, 'timestamp') -%}
        {%- set days = dyetest.day_number('cast(' ~ moment ~ ' as date)') -%}
        {%- set units = days ~ ' * 24 + extract(hour from ' ~ moment ~ ')' -%}
    {%- endif -%}
    cast({{ units if calendar.size == 1 else 'floor((' ~ units ~ ') / ' ~ calendar.size ~ '.0)' }} as integer)
{%- endmacro %}


{# Where a step starts, as text that sorts: 2026-07, 2026-07-13 or 2026-07-13 09:00. #}
{% macro step_label(step, grain) -%}
    {%- set calendar = dyetest.calendar(grain) -%}
    {%- set units = '(' ~ step ~ ') * ' ~ calendar.size -%}
    {%- if calendar.unit == 'month' -%}
        {{ dyetest.padded('floor(' ~ units ~ ' / 12.0)', 4) }} || '-' || {{ dyetest.padded(units ~ ' % 12 + 1', 2) }}
    {%- elif calendar.unit == 'day' -%}
        {{ dyetest.to_text("date '0001-01-01' + " ~ units) }}
    {%- else -%}
        {{ dyetest.to_text("date '0001-01-01' + cast(floor(" ~ units ~ ' / 24.0) as integer)') }}
        || ' ' || {{ dyetest.padded(units ~ ' % 24', 2) }} || ':00'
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


{# The step of the var `as_of`, by default today. #}
{% macro current_step(grain) -%}
    {%- set as_of = (var('as_of', none) or var('dyetest_today', none) or '') | string -%}
    {%- if as_of and not modules.re.match('[0-9]{4}-[0-9]{2}-[0-9]{2}', as_of) -%}
        {{ exceptions.raise_compiler_error("The var as_of is '" ~ as_of ~ "'. Write it as YYYY-MM-DD.") }}
    {%- endif -%}
    {{ dyetest.to_step('cast(' ~ (dyetest.quoted(as_of) if as_of else 'current_timestamp') ~ ' as timestamp)', grain) }}
{%- endmacro %}
