{# Reading values whose type can't be trusted. #}

{% macro to_text(value) -%}
    cast({{ value }} as {{ dbt.type_string() }})
{%- endmacro %}


{% macro is_absent(value) -%}
    ({{ value }} is null or trim({{ dyetest.to_text(value) }}) = '')
{%- endmacro %}


{# An exact number with up to 14 digits before the point and 4 after it. NULL for anything else. #}
{% macro to_number(value) -%}
    {{ dyetest.try_as(value, 'decimal(18, 4)') }}
{%- endmacro %}


{% macro matches(value, pattern) -%}
    {{ return(adapter.dispatch('matches', 'dyetest')(dyetest.to_text(value), pattern)) }}
{%- endmacro %}

{% macro default__matches(text, pattern) -%}
    regexp_like({{ text }}, {{ dyetest.quoted(pattern) }})
{%- endmacro %}

{% macro duckdb__matches(text, pattern) -%}
    regexp_matches({{ text }}, {{ dyetest.quoted(pattern) }})
{%- endmacro %}

{% macro postgres__matches(text, pattern) -%}
    ({{ text }} ~ {{ dyetest.quoted(pattern) }})
{%- endmacro %}

{% macro spark__matches(text, pattern) -%}
    regexp_like({{ text }}, {{ dyetest.quoted(dyetest.to_the_very_end(pattern)) }})
{%- endmacro %}

{# Java's $ also matches before a last line break. #}
{% macro to_the_very_end(pattern) %}
    {{ return(modules.re.sub('(?<![\\\\])[$]$', '\\\\z', pattern)) }}
{% endmacro %}


{% macro replace_all(text, pattern, replacement) -%}
    {{ return(adapter.dispatch('replace_all', 'dyetest')(text, pattern, replacement)) }}
{%- endmacro %}

{% macro default__replace_all(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ dyetest.quoted(pattern) }}, {{ dyetest.quoted(replacement) }}, 'g')
{%- endmacro %}

{% macro spark__replace_all(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ dyetest.quoted(pattern) }}, {{ dyetest.quoted(replacement) }})
{%- endmacro %}


{# dbt.type_float() has only seven digits on DuckDB and Spark. #}
{% macro type_double() -%}
    {{ return(adapter.dispatch('type_double', 'dyetest')()) }}
{%- endmacro %}

{% macro default__type_double() -%}
    double precision
{%- endmacro %}

{% macro spark__type_double() -%}
    double
{%- endmacro %}


{% macro to_double(value) -%}
    cast({{ value }} as {{ dyetest.type_double() }})
{%- endmacro %}


{# Text that is equal where the values are, NULL too. #}
{% macro key_text(values) -%}
    {%- for value in values -%}
        coalesce('<' || {{ dyetest.to_text(value) }} || '>', '-'){{ ' || ' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}


{# Redshift has no cast of a boolean to text. #}
{% macro in_words(boolean) -%}
    case when {{ boolean }} then 'true' when not {{ boolean }} then 'false' end
{%- endmacro %}


{# Any text as a literal. #}
{% macro quoted(text) -%}
    {{ return(adapter.dispatch('quoted', 'dyetest')(text | string)) }}
{%- endmacro %}

{% macro default__quoted(text) -%}
    '{{ dbt.escape_single_quotes(text) }}'
{%- endmacro %}

{# For engines on which a backslash starts an escape. #}
{% macro quoted_with_escapes(text) -%}
    '{{ text | replace('\\', '\\\\') | replace("'", "\\'") | replace('\n', '\\n') | replace('\r', '\\r') }}'
{%- endmacro %}

{# What a backslash means in a plain literal depends on a setting of the server. #}
{% macro postgres__quoted(text) -%}
    {{ 'E' if '\\' in text }}'{{ text | replace('\\', '\\\\') | replace("'", "''") }}'
{%- endmacro %}

{# Spark would put a variable's value in the place of ${name}, even in a literal. #}
{% macro spark__quoted(text) -%}
    '{{ text | replace('\\', '\\\\') | replace("'", "\\'") | replace('${', '$\\{') }}'
{%- endmacro %}


{# The values of the `by` columns as one text. NULL is a group like any other. #}
{% macro group_label(by) -%}
    {%- for column in dyetest.as_list(by) -%}
        coalesce({{ dyetest.to_text(column) }}, '(null)'){{ " || ' / ' || " if not loop.last }}
    {%- else -%}
        {{ dyetest.to_text("'(all)'") }}
    {%- endfor -%}
{%- endmacro %}
