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
