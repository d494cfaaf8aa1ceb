{# Months as numbers, so that December and January are one apart. #}

{% macro month_number(period) -%}
    (cast(substr({{ period }}, 1, 4) as integer) * 12 + cast(substr({{ period }}, 6, 2) as integer))
{%- endmacro %}


{% macro month_of(day) -%}
    cast(extract(year from {{ day }}) * 12 + extract(month from {{ day }}) as integer)
{%- endmacro %}


{% macro month_end(month) -%}
    (make_date(cast(floor(({{ month }}) / 12.0) as integer), ({{ month }}) % 12 + 1, 1) - 1)
{%- endmacro %}


{% macro period_of(day) -%}
    substr({{ dyetest.to_text(day) }}, 1, 7)
{%- endmacro %}


{% macro days_between(earlier, later) -%}
    {{ return(adapter.dispatch('days_between', 'dyetest')(earlier, later)) }}
{%- endmacro %}

{% macro default__days_between(earlier, later) -%}
    ({{ later }} - {{ earlier }})
{%- endmacro %}

{% macro spark__days_between(earlier, later) -%}
    datediff({{ later }}, {{ earlier }})
{%- endmacro %}


{% macro max_gap_months() %}
    {%- set months = var('max_gap_months', 12) | string -%}
    {%- if not months.isdecimal() or not 1 <= months | int <= 120 -%}
        {{ exceptions.raise_compiler_error(
            "The var max_gap_months is '" ~ months ~ "'. Set it to a whole number from 1 to 120."
        ) }}
    {%- endif -%}
    {{ return(months | int) }}
{% endmacro %}


{# Joined on `months_after_first`, it repeats a step for each month that the step has days in. #}
{% macro months_spanned() -%}
    (
        values {% for after in range(dyetest.max_gap_months() + 1) %}{% for place in range(after + 1) -%}
            {{ ', ' if after }}({{ after }}, {{ place }})
        {%- endfor %}{% endfor %}
    ) as spanned (months_after_first, place)
{%- endmacro %}
