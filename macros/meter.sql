{# Rules of the meter warehouse that more than one model or test uses. #}

{% macro reads_landing() %}
    {%- set chosen = var('meter_source', 'sample') -%}
    {%- if chosen not in ['sample', 'landing'] -%}
        {{ exceptions.raise_compiler_error("The var meter_source is '" ~ chosen ~ "'. Set it to sample or landing.") }}
    {%- endif -%}
    {{ return(chosen == 'landing') }}
{% endmacro %}


{# Why the screen rejects a reading, or NULL. The screen and quarantine split the source by it. #}
{% macro rejection_reason() -%}
    case
        {%- for field in var('required_fields') %}
            when {{ dyetest.is_absent(field) }} then '{{ field }} is missing'
        {%- endfor %}
        when {{ dyetest.to_number('index') }} is null then 'index is not a number'
        when not {{ dyetest.matches('period', '^[0-9]{4}-(0[1-9]|1[0-2])$') }} then 'period is not a month (YYYY-MM)'
    end
{%- endmacro %}


{# YYYY-MM as a count of months, so that December and January are one apart. #}
{% macro month_number(period) -%}
    (cast(substr({{ period }}, 1, 4) as integer) * 12 + cast(substr({{ period }}, 6, 2) as integer))
{%- endmacro %}
