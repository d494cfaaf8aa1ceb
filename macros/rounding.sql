{#
A sum of floats is off by a tiny share of what was added up, and not of its result. Books that balance add up to 1e-14
or to -3e-15, with the order of their rows.
#}
{% macro rounding_share() -%}
    1e-12
{%- endmacro %}


{# `value`, or 0 where it is only what rounding left over from terms of this total `size`. #}
{% macro without_rounding(value, size) -%}
    case when abs({{ value }}) <= {{ dyetest.rounding_share() }} * {{ size }} then 0 else {{ value }} end
{%- endmacro %}


{#
An aggregate for how far rounding may have moved `metric`: what it moves by if each of its sums of floats in turn is off
by that share. So a ratio or a difference of sums gets its own margin, and counts, integers, decimals and intervals get none.
#}
{% macro rounding_of(relation, metric, types=none) -%}
    {#- A sum's argument, with its texts and up to eight levels of brackets. -#}
    {%- set term = namespace(pattern="(?:'[^']*'|[^()'])*") -%}
    {%- for _ in range(8) -%}
        {%- set term.pattern = "(?:'[^']*'|[^()']|[(]" ~ term.pattern ~ '[)])*' -%}
    {%- endfor -%}
    {%- set start = '\\b(?:sum|avg)\\s*[(](?!\\s*(?:distinct|all)\\b)' -%}
    {%- set next_sum = '(?is)^(.*?' ~ start ~ ')(' ~ term.pattern ~ ')([)].*)$' -%}
    {#- dbt 2 has no re.finditer. -#}
    {%- set text = namespace(read='', rest=metric) -%}
    0
    {%- for _ in metric.split('(') -%}
        {%- set found = modules.re.search(next_sum, text.rest) -%}
        {%- if found -%}
            {%- set before = text.read ~ found.group(1) -%}
            {%- set text.read = before ~ found.group(2) -%}
            {%- set text.rest = found.group(3) -%}
            {%- set is_ordered = modules.re.search('(?i)\\border\\s+by\\b', found.group(2)) -%}
            {%- set is_of_times = modules.re.search('(?i)\\b(?:extract|epoch\\w*|date_?\\w+)\\s*[(][^)]*$', before) -%}
            {%- if not (is_ordered or is_of_times) and dyetest.may_be_float(relation, found.group(2), types) -%}
                {%- set value = dyetest.as_addend(found.group(2)) -%}
                {%- set off = value ~ ' + ' ~ dyetest.rounding_share() ~ ' * abs(' ~ value ~ ')' %}
                + coalesce(abs(({{ before ~ off ~ text.rest }}) - ({{ metric }})), 0)
            {%- endif -%}
        {%- endif -%}
    {%- endfor -%}
{%- endmacro %}


{# Whether the expression divides, casts to a float or names a column of floats. An ephemeral model's may be any. #}
{% macro may_be_float(relation, expression, types) %}
    {%- if not types and not dyetest.can_describe(relation) -%}
        {{ return(true) }}
    {%- endif -%}
    {%- set floats = ['double', 'float\\d*', 'real'] -%}
    {%- set words = floats | list -%}
    {%- set types = types or dyetest.column_types(relation) -%}
    {%- for column, type in types.items() if modules.re.match(floats | join('|'), type) -%}
        {%- do words.append(modules.re.escape(column)) -%}
    {%- endfor -%}
    {{ return(modules.re.search('(?i)/|(?<!\\w)(?:' ~ words | join('|') ~ ')(?!\\w)', expression) is not none) }}
{% endmacro %}


{# What `sum` is given, as a number. DuckDB sums booleans too. #}
{% macro as_addend(expression) -%}
    {{ return(adapter.dispatch('as_addend', 'dyetest')(expression)) }}
{%- endmacro %}

{% macro default__as_addend(expression) -%}
    ({{ expression }})
{%- endmacro %}

{% macro duckdb__as_addend(expression) -%}
    {{ dyetest.to_double(expression) }}
{%- endmacro %}
