{# Quantiles over a window. Not every engine has them, but each can gather a window's values into an array. #}

{# The window's values in its order, without NULLs. #}
{% macro gather(value, window) -%}
    {{ return(adapter.dispatch('gather', 'dyetest')(value, window)) }}
{%- endmacro %}

{% macro default__gather(value, window) -%}
    array_agg({{ value }}) filter (where {{ value }} is not null) over {{ window }}
{%- endmacro %}

{% macro spark__gather(value, window) -%}
    collect_list({{ value }}) over {{ window }}
{%- endmacro %}


{% macro quantile(values, share) -%}
    {{ return(adapter.dispatch('quantile', 'dyetest')(values, share)) }}
{%- endmacro %}

{% macro default__quantile(values, share) -%}
    (select percentile_cont({{ share }}) within group (order by v) from unnest({{ values }}) as sample (v))
{%- endmacro %}

{% macro duckdb__quantile(values, share) -%}
    list_aggregate({{ values }}, 'quantile_cont', {{ share }})
{%- endmacro %}

{% macro spark__quantile(values, share) -%}
    {%- set place = dyetest.to_double(share) ~ ' * (size(v) - 1)' -%}
    {%- set below = 'get(v, cast(floor(' ~ place ~ ') as int))' -%}
    {%- set above = 'get(v, cast(ceil(' ~ place ~ ') as int))' -%}
    transform(array(sort_array({{ values }})), v -> {{ below }} + ({{ above }} - {{ below }}) * ({{ place }} % 1))[0]
{%- endmacro %}


{% macro last_of(values) -%}
    {{ return(adapter.dispatch('last_of', 'dyetest')(values)) }}
{%- endmacro %}

{% macro default__last_of(values) -%}
    {{ values }}[array_length({{ values }}, 1)]
{%- endmacro %}

{% macro spark__last_of(values) -%}
    try_element_at({{ values }}, -1)
{%- endmacro %}


{% macro middle_of(a, b, c) -%}
    greatest(least({{ a }}, {{ b }}), least(greatest({{ a }}, {{ b }}), {{ c }}))
{%- endmacro %}


{# The `least` or `greatest` of the first value and those others that are not NULL. Engines differ on NULL. #}
{% macro extreme_of(extreme, values) -%}
    {#- Spark refuses `least` of one value. -#}
    {{ extreme if values | length > 1 }}({{ values[0] }}
    {%- for value in values[1:] %}, coalesce({{ value }}, {{ values[0] }}){% endfor %})
{%- endmacro %}


{# Goes after the `as` of a CTE that takes quantiles. PostgreSQL would take each anew wherever its column is used. #}
{% macro taken_once() -%}
    {{ return(adapter.dispatch('taken_once', 'dyetest')()) }}
{%- endmacro %}

{% macro default__taken_once() -%}
{%- endmacro %}

{% macro postgres__taken_once() -%}
    materialized
{%- endmacro %}
