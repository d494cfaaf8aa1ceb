{# Redshift, where it differs from PostgreSQL, whose macros dbt would give it. #}

{# Its numeric has no decimals unless they are stated. #}
{% macro redshift__try_as(value, type) -%}
    {%- set number = '^ *[-+]?([0-9]{1,14}[.]?[0-9]*|[.][0-9]+) *$' -%}
    {%- set double = '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]{1,2})? *$' -%}
    {%- set is_moment = type == 'date' or type.startswith('timestamp') -%}
    {%- set pattern = dyetest.moment_pattern() if is_moment else double if type == dyetest.type_double() else number -%}
    cast(case when {{ dyetest.matches(value, pattern) }} then {{ dyetest.to_text(value) }} end as {{ type }})
{%- endmacro %}


{% macro redshift__printable(relation, names) %}
    {%- set types = dyetest.column_types(relation) if names and dyetest.can_describe(relation) else {} -%}
    {%- set columns = [] -%}
    {%- for column in dyetest.columns_sql(relation, names) -%}
        {%- set is_boolean = dyetest.type_kind(types.get(dyetest.unquoted(column) | lower, '')) == 'boolean' -%}
        {%- do columns.append(dyetest.in_words(column) if is_boolean else column) -%}
    {%- endfor -%}
    {{ return(columns) }}
{% endmacro %}


{% macro redshift__replace_all(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ dyetest.quoted(pattern) }}, {{ dyetest.quoted(replacement) }})
{%- endmacro %}


{% macro redshift__quoted(text) -%}
    {{ dyetest.quoted_with_escapes(text) }}
{%- endmacro %}


{% macro redshift__row_hash(values) -%}
    abs(mod(
        {%- for value in values -%}
            coalesce(mod(fnv_hash({{ value }}, {{ loop.index }}), 999999937), 0){{ ' + ' if not loop.last }}
        {%- endfor -%}
    , 999999937))
{%- endmacro %}


{% macro redshift__inlined() -%}
{%- endmacro %}


{# Every test that learns a range gathers a window first. An error while dbt parses would stop the whole project. #}
{% macro redshift__gather(value, window) -%}
    {%- if execute is not defined or execute -%}
        {{ exceptions.raise_compiler_error(
            'Redshift has no arrays over a window, which volume_anomalies, metric_anomalies and column_anomalies need. '
            ~ 'Use usual_volume and usual_average instead.'
        ) }}
    {%- endif -%}
{%- endmacro %}
