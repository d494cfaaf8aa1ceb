{# One row with the row count, then six figures for each column, from one scan. `columns` is {name: lower-case type}. #}
{% macro profile_figures(model, columns) %}

select
    count(*) as row_count
    {%- for column, type in columns.items() %}
    {%- set kind = dyetest.type_kind(type) %}
    {%- set has_order = kind not in ['boolean', 'other'] or modules.re.fullmatch('interval[a-z ]*|money|inet', type) %}
    {%- set text = dyetest.in_words(column) if kind == 'boolean' else dyetest.to_text(column) %}
    {%- set ordered = column if has_order else text %}
    {#- One NaN or infinity would leave no mean at all, and sums of the widest exact types overflow. #}
    {%- set finite = 'case when abs(%s) < 1e150 then %s end' % (column, column) %}
    {%- set is_wide = modules.re.match('u?hugeint|decimal[(](19|[23][0-9])', type) %}
    {%- set number = finite if type in ['double', 'double precision', 'float', 'float64', 'numeric', 'real']
        else dyetest.to_double(column) if is_wide else dyetest.for_averaging(column) %},
    count(*) - count({{ column }}) as nulls_{{ loop.index }},
    count(distinct {{ ordered if kind == 'other' else column }}) as distinct_{{ loop.index }},
    {%- if kind == 'number' %}
    min({{ column }}) as min_{{ loop.index }},
    max({{ column }}) as max_{{ loop.index }},
    avg({{ number }}) as mean_{{ loop.index }},
    stddev_samp({{ number }}) as stddev_{{ loop.index }}
    {%- else %}
    {#- `distinct` changes no answer, and lets the engine compare each text once. #}
    {{ dyetest.to_text('min(distinct ' ~ ordered ~ ')') }} as min_{{ loop.index }},
    {{ dyetest.to_text('max(distinct ' ~ ordered ~ ')') }} as max_{{ loop.index }},
    null as mean_{{ loop.index }},
    null as stddev_{{ loop.index }}
    {%- endif %}
    {%- endfor %}
from {{ model }}

{% endmacro %}


{# An exact number, in a type whose average the engine does not round. #}
{% macro for_averaging(number) -%}
    {{ return(adapter.dispatch('for_averaging', 'dyetest')(number)) }}
{%- endmacro %}

{% macro default__for_averaging(number) -%}
    {{ number }}
{%- endmacro %}


{#
For a column that may hold numbers which `profile_figures` left out: how many it has, how many of those no double can
hold, and its mean and standard deviation in units of 2 ^ `exponent`, so that their squares fit.
#}
{% macro large_figures(model, column, exponent) %}

with sizes as (
    select
        {{ column }} as number,
        abs({{ column }}) as size
    from {{ model }}
    where {{ dyetest.matches(column, '[0-9]') }}
),

scaled as (
    select
        size,
        case
            when size < 1 then 0
            when size <= 1.7976931348623157e308
                then {{ dyetest.to_double('number') }} / power({{ dyetest.to_double(2) }}, {{ exponent }})
        end as number
    from sizes
)

select
    count(case when size >= 1e150 then 1 end) as large_values,
    count(*) - count(number) as values_out_of_range,
    avg(number) as mean,
    stddev_samp(number) as stddev
from scaled

{% endmacro %}


{% macro value_counts(model, column) %}

select
    {{ dyetest.to_text(column) }} as value,
    count(*) as row_count
from {{ model }}
where {{ column }} is not null
group by {{ column }}
order by 2 desc, 1 asc

{% endmacro %}
