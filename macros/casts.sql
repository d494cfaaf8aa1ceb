{# The value as a date, a timestamp or a type of number. NULL where it is not one. #}
{% macro try_as(value, type) -%}
    {{ return(adapter.dispatch('try_as', 'dyetest')(value, type)) }}
{%- endmacro %}

{% macro default__try_as(value, type) -%}
    try_cast({{ value }} as {{ type }})
{%- endmacro %}

{# Spark would read 2026 and 2026-03 as days, and a number as seconds. #}
{% macro spark__try_as(value, type) -%}
    {%- if type in ['date', 'timestamp', 'timestamp_ntz'] -%}
        {%- set is_day = dyetest.matches(value, '^ *[0-9]{4}-[0-9]+-[0-9]') -%}
        try_cast(case when {{ is_day }} then {{ dyetest.to_text(value) }} end as {{ type }})
    {%- else -%}
        try_cast({{ value }} as {{ type }})
    {%- endif -%}
{%- endmacro %}

{# PostgreSQL has no try_cast, so only text that is sure to convert reaches the cast. #}
{% macro postgres__try_as(value, type) -%}
    {%- set text = dyetest.to_text(value) -%}
    {%- if type in ['date', 'timestamp', 'timestamptz'] -%}
        {%- set converts = dyetest.matches(value, dyetest.moment_pattern()) -%}
        cast(case when {{ converts }} then {{ text }} end as {{ type }})
    {%- else -%}
        {%- set pattern = '^\\s*[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]{1,3})?\\s*$' -%}
        {%- set number = 'cast(' ~ text ~ ' as numeric)' -%}
        case
            when not {{ dyetest.matches(value, pattern) }} or length({{ text }}) > 1000 then null
            when {{ dyetest.fits(number, type) }} then cast({{ number }} as {{ type }})
        end
    {%- endif -%}
{%- endmacro %}


{# Text that starts with an ISO day, cut down to that day or with T as a space. Other text gives NULL. #}
{% macro iso_text(value, type) -%}
    {%- set text = 'trim(' ~ dyetest.to_text(value) ~ ')' -%}
    {%- set spaced = "replace(substring(%s, 1, 11), 'T', ' ') || substring(%s, 12)" % (text, text) -%}
    case
        when {{ dyetest.matches(value, '^ *[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([ T][0-9]{1,2}:[0-9]{2}.*| *)$') }}
            then {{ dyetest.replace_all(text, '[ T].*', '') if type == 'date' else spaced }}
    end
{%- endmacro %}


{# Whether a type of number has room for an exact number. #}
{% macro fits(number, type) -%}
    {%- set decimal = modules.re.fullmatch('(?:decimal|numeric)[(]([0-9]+), *([0-9]+)[)]', type) -%}
    {%- set bits = {'integer': 31, 'bigint': 63} -%}
    {%- if decimal -%}
        abs(round({{ number }}, {{ decimal.group(2) }})) < 1e{{ decimal.group(1) | int - decimal.group(2) | int }}
    {%- elif type in bits -%}
        abs(round({{ number }})) < {{ 2 ** bits[type] }}
    {%- else -%}
        {%- do dyetest.one_of('The type', type, ['bigint', 'decimal(p, s)', dyetest.type_double(), 'integer']) -%}
        (abs({{ number }}) between 1e-307 and 1e308 or {{ number }} = 0)
    {%- endif -%}
{%- endmacro %}


{# A day that the calendar has, in ISO form, with or without a time. #}
{% macro moment_pattern() %}
    {%- set year = '([1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])' -%}
    {%- set fourth = '(0[48]|[2468][048]|[13579][26])' -%}
    {%- set days = [
        year ~ '-(0?[1-9]|1[0-2])-(0?[1-9]|1[0-9]|2[0-8])',
        year ~ '-(0?[13-9]|1[0-2])-(29|30)',
        year ~ '-(0?[13578]|1[02])-31',
        '([0-9]{2}' ~ fourth ~ '|' ~ fourth ~ '00)-0?2-29',
    ] -%}
    {%- set time = '([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?' -%}
    {%- set zone = '(Z|[-+](0[0-9]|1[0-4])(:?[0-5][0-9])?)' -%}
    {{ return('^ *(' ~ days | join('|') ~ ')([ T]' ~ time ~ zone ~ '?)? *$') }}
{% endmacro %}
