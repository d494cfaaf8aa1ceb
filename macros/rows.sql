{# Verdicts on a single row. A test and a model that calls the same macro can't disagree. #}

{# NULL is not true, unless `allow_null` says so. #}
{% macro breaks(condition, allow_null=false) -%}
    not coalesce(({{ dyetest.required('condition', condition) }}), {{ 'true' if allow_null else 'false' }})
{%- endmacro %}


{# The first of the fields that is NULL or blank, or is not among the `present` columns of `relation`. #}
{% macro absent_field(fields, present=none, relation=none) -%}
    case
        {%- for field in dyetest.as_list(fields) %}
            {%- set is_there = present is none or dyetest.unquoted(field) | lower in present %}
            {%- set column = dyetest.printable(relation, field)[0] if relation else field %}
            when {{ dyetest.is_absent(column) if is_there else 'true' }}
                then {{ dyetest.quoted(field) }}
        {%- endfor %}
    end
{%- endmacro %}


{# Whether a counter that wraps at `size` passed zero. A dropped digit would look like more than a tenth of a turn. #}
{% macro rolls_over(before, after, size) -%}
    ({{ after }} < {{ before }} and {{ after }} - {{ before }} + {{ size }} between 0 and {{ size }} / 10)
{%- endmacro %}


{% macro is_sampled(model, fraction) -%}
    {%- set share = dyetest.share('sample_fraction', dyetest.above_zero('sample_fraction', fraction)) -%}
    {%- set columns = [] -%}
    {%- set found = adapter.get_column_schema_from_query('select * from ' ~ model ~ ' limit 0') if execute else [] -%}
    {%- for column in found -%}
        {%- do columns.append(dyetest.identifier(column.name)) -%}
    {%- endfor -%}
    {{ dyetest.row_hash(columns) }} < {{ (share * 1e9) | int }}
{%- endmacro %}


{# A whole number below a billion that changes with the values. #}
{% macro row_hash(values) -%}
    {{ return(adapter.dispatch('row_hash', 'dyetest')(values)) }}
{%- endmacro %}

{% macro default__row_hash(values) -%}
    abs(mod(hash({{ values | join(', ') }}), 999999937))
{%- endmacro %}

{% macro duckdb__row_hash(values) -%}
    cast(hash({{ values | join(', ') }}) % 999999937 as bigint)
{%- endmacro %}

{% macro postgres__row_hash(values) -%}
    abs(hashtextextended(cast(row({{ values | join(', ') }}) as text), 0) % 999999937)
{%- endmacro %}


{# Goes after a CTE's `as`, where an engine would otherwise copy all its rows because it is used twice. #}
{% macro inlined() -%}
    {{ return(adapter.dispatch('inlined', 'dyetest')()) }}
{%- endmacro %}

{% macro default__inlined() -%}
{%- endmacro %}

{% macro duckdb__inlined() -%}
    not materialized
{%- endmacro %}

{% macro postgres__inlined() -%}
    not materialized
{%- endmacro %}


{# A column for a small CTE that is costly to make. Spark computes a CTE anew for each use, unless it is random. #}
{% macro computed_once() -%}
    {{ return(adapter.dispatch('computed_once', 'dyetest')()) }}
{%- endmacro %}

{% macro default__computed_once() -%}
    0
{%- endmacro %}

{% macro spark__computed_once() -%}
    rand()
{%- endmacro %}


{#
The same, after the `group by` of a CTE that feeds another such CTE. There the column won't do: Spark 4 drops it from
this CTE, keeps it in the other's plan, and mixes up the rest.
#}
{% macro grouped_once() -%}
    {{ return(adapter.dispatch('grouped_once', 'dyetest')()) }}
{%- endmacro %}

{% macro default__grouped_once() -%}
{%- endmacro %}

{% macro spark__grouped_once() -%}
    having rand() < 2
{%- endmacro %}


{# A query of many steps. Spark gives up on a statement after 100 rounds of analysis, and counts a lateral's apart. #}
{% macro analysed_apart(query) -%}
    {{ return(adapter.dispatch('analysed_apart', 'dyetest')(query)) }}
{%- endmacro %}

{% macro default__analysed_apart(query) -%}
    {{ query }}
{%- endmacro %}

{% macro spark__analysed_apart(query) -%}
    select apart.* from range(1) as single_row, lateral ({{ query }}) as apart
{%- endmacro %}
