{# What `column_anomalies` sorts values into. Each macro gives a value's class as text, or NULL for none. #}

{# NULL, and what loaders write in its place. #}
{% macro missing_class(column) -%}
    {%- set text = dyetest.to_text(column) -%}
    case
        when {{ column }} is null then 'null'
        when trim({{ text }}) = '' then 'blank'
        when {{ dyetest.matches(column, '^(0|-1|-?999+)([.]0*)?(E0)?$') }} then 'default number'
        when substring({{ text }}, 1, 10) in ('0001-01-01', '1899-12-30', '1900-01-01', '1970-01-01', '9999-12-31')
            then 'default date'
        when lower({{ text }}) in ('null', 'none', 'nan', 'n/a', 'na', 'unknown', '-', '?') then 'default text'
    end
{%- endmacro %}


{# Text as its shape: A017 is A999. #}
{% macro text_format(column) -%}
    {%- set digits = dyetest.replace_all(dyetest.to_text(column), '[0-8]', '9') -%}
    {{ dyetest.replace_all(dyetest.replace_all(digits, '[B-Z]', 'A'), '[b-z]', 'a') }}
{%- endmacro %}


{# A number's length grows by itself. Its sign and precision do not. #}
{% macro number_format(column) -%}
    case
        when {{ column }} < 0 then 'negative'
        when {{ column }} <> floor({{ column }}) then 'fraction'
        when {{ column }} = floor({{ column }} / 10e0) * 10 then 'multiple of 10'
        when {{ column }} is not null then 'whole'
    end
{%- endmacro %}
