{# Snowflake, where it differs from the default. #}

{# try_cast only takes text, and would read a number as seconds since 1970. #}
{% macro snowflake__try_as(value, type) -%}
    {%- set is_moment = type.startswith(('date', 'timestamp')) -%}
    try_cast({{ dyetest.iso_text(value, type) if is_moment else dyetest.to_text(value) }} as {{ type }})
{%- endmacro %}


{% macro snowflake__to_moment(value) -%}
    case
        when {{ dyetest.is_zoned(value) }}
            then cast(convert_timezone('UTC', {{ dyetest.try_as(value, 'timestamp_tz') }}) as timestamp_ntz)
        else {{ dyetest.try_as(value, 'datetime') }}
    end
{%- endmacro %}


{% macro snowflake__midnight(date) -%}
    date_part(epoch_second, cast({{ date }} as timestamp_ltz))
{%- endmacro %}


{% macro snowflake__numbered_day(number) -%}
    dateadd(day, {{ number }}, date '0001-01-01')
{%- endmacro %}


{# regexp_like would have to match the whole text. #}
{% macro snowflake__matches(text, pattern) -%}
    (regexp_count({{ text }}, {{ dyetest.quoted(pattern) }}) > 0)
{%- endmacro %}


{% macro snowflake__replace_all(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ dyetest.quoted(pattern) }}, {{ dyetest.quoted(replacement) }})
{%- endmacro %}


{% macro snowflake__quoted(text) -%}
    {{ dyetest.quoted_with_escapes(text) }}
{%- endmacro %}


{% macro snowflake__gather(value, window) -%}
    array_agg({{ value }}) over {{ window }}
{%- endmacro %}


{# The emulator in this package's tests can only sort an array that is made of numbers again. #}
{% macro snowflake__quantile(values, share) -%}
    {%- set size = 'cast(array_size(%s) as integer)' % values -%}
    {%- set numbers = 'transform(array_generate_range(0, %s), i -> cast(get(%s, i) as float))' % (size, values) -%}
    {%- set place = '%s * (nullif(%s, 0) - 1)' % (share, size) -%}
    {%- set item = 'get(array_sort(%s), cast({}(%s) as integer))' % (numbers, place) -%}
    {%- set below, above = dyetest.to_double(item.format('floor')), dyetest.to_double(item.format('ceil')) -%}
    ({{ below }} + ({{ above }} - {{ below }}) * mod({{ place }}, 1))
{%- endmacro %}


{% macro snowflake__last_of(values) -%}
    {{ dyetest.to_double('get({0}, nullif(cast(array_size({0}) as integer), 0) - 1)'.format(values)) }}
{%- endmacro %}


{% macro snowflake__for_averaging(number) -%}
    {{ dyetest.to_double(number) }}
{%- endmacro %}


{% macro snowflake__is_reported(result, keys) -%}
    {{ dyetest.is_reported_as_text(result, keys) }}
{%- endmacro %}
