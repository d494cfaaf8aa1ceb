{# Reading values whose type can't be trusted. #}

{% macro to_text(value) -%}
    cast({{ value }} as {{ dbt.type_string() }})
{%- endmacro %}


{% macro is_absent(value) -%}
    ({{ value }} is null or trim({{ dyetest.to_text(value) }}) = '')
{%- endmacro %}


{# An exact number with up to 14 digits before the point and 4 after it. NULL for anything else. #}
{% macro to_number(value) -%}
    {{ return(adapter.dispatch('to_number', 'dyetest')(value)) }}
{%- endmacro %}

{% macro default__to_number(value) -%}
    try_cast({{ value }} as decimal(18, 4))
{%- endmacro %}


{% macro matches(value, pattern) -%}
    {{ return(adapter.dispatch('matches', 'dyetest')(dyetest.to_text(value), pattern)) }}
{%- endmacro %}

{% macro default__matches(text, pattern) -%}
    regexp_like({{ text }}, '{{ pattern }}')
{%- endmacro %}

{% macro duckdb__matches(text, pattern) -%}
    regexp_matches({{ text }}, '{{ pattern }}')
{%- endmacro %}


{% macro replace_all(text, pattern, replacement) -%}
    {{ return(adapter.dispatch('replace_all', 'dyetest')(text, pattern, replacement)) }}
{%- endmacro %}

{% macro default__replace_all(text, pattern, replacement) -%}
    regexp_replace({{ text }}, '{{ pattern }}', '{{ replacement }}', 'g')
{%- endmacro %}


{% macro try_as(value, type) -%}
    {{ return(adapter.dispatch('try_as', 'dyetest')(value, type)) }}
{%- endmacro %}

{% macro default__try_as(value, type) -%}
    try_cast({{ value }} as {{ type }})
{%- endmacro %}


{# dbt.type_float() has only seven digits on DuckDB and Spark. #}
{% macro type_double() -%}
    {{ return(adapter.dispatch('type_double', 'dyetest')()) }}
{%- endmacro %}

{% macro default__type_double() -%}
    double precision
{%- endmacro %}


{% macro to_double(value) -%}
    cast({{ value }} as {{ dyetest.type_double() }})
{%- endmacro %}


{% macro quoted(text) -%}
    '{{ dbt.escape_single_quotes(text | string) }}'
{%- endmacro %}


{# The values of the `by` columns as one text. NULL is a group like any other. #}
{% macro group_label(by) -%}
    {%- for column in dyetest.as_list(by) -%}
        coalesce({{ dyetest.to_text(column) }}, '(null)'){{ " || ' / ' || " if not loop.last }}
    {%- else -%}
        {{ dyetest.to_text("'(all)'") }}
    {%- endfor -%}
{%- endmacro %}
