{#
The models that list exceptions to the stages' rules. Where one is off, no rows stand in for it: a model between two
stages would change the sample's lags.
#}

{% macro holds_reads() %}
    {%- set holds = var('hold_doubtful_reads', dyetest.reads_landing()) -%}
    {%- if holds is not boolean -%}
        {{ exceptions.raise_compiler_error(
            "The var hold_doubtful_reads is '" ~ holds ~ "'. Set it to true or false, without quotes."
        ) }}
    {%- endif -%}
    {{ return(holds) }}
{% endmacro %}


{% macro counter_links() %}
    {{ return(ref('int_counter_links') if dyetest.reads_landing() else dyetest.no_rows({
        'counter_id': 'text', 'period': 'text', 'read_day': 'date', 'base_index': 'number', 'delivery': 'integer',
        'linked_counter_id': 'text', 'is_resent': 'boolean',
    })) }}
{% endmacro %}


{% macro held_reads() %}
    {{ return(ref('int_reads_held') if dyetest.holds_reads() else dyetest.no_rows({
        'counter_id': 'text', 'subscriber': 'text', 'period': 'text', 'read_day': 'date', 'read_time': 'text',
        'base_index': 'number', 'index': 'number', 'delivery': 'integer', 'source_file': 'text', 'source_line': 'integer',
        'held_by': 'text', 'held_because': 'text', 'restarted_because': 'text', 'restarts': 'integer',
    })) }}
{% endmacro %}


{# What people have released with `dyetest release`. A NULL line stands for the whole delivery. #}
{% macro released_reads() %}
    {#- Not through source(), or the harness would take people's decisions for an input to corrupt. -#}
    {%- set readings = graph.sources['source.dyetest.landing.meter_readings'] if execute and dyetest.reads_landing() -%}
    {%- set releases = api.Relation.create(readings.database, readings.schema, 'releases') if readings -%}
    {%- set exists = releases and adapter.get_columns_in_relation(releases) -%}
    {{ return(releases if exists else dyetest.no_rows({
        'delivery': 'integer', 'source_line': 'integer', 'released_at': 'date',
    })) }}
{% endmacro %}


{# Whether a row was released, by its line or with its delivery. #}
{% macro is_released(row) -%}
    exists (
        select 1 from {{ released_reads() }} as releases
        where releases.delivery = {{ row }}.delivery and coalesce(releases.source_line = {{ row }}.source_line, true)
    )
{%- endmacro %}


{% macro no_rows(types) -%}
    (
        select
            {%- for name, type in types.items() %}
            cast(null as {{ dyetest.sql_type(type) }}) as {{ name }}{{ ',' if not loop.last }}
            {%- endfor %}
        where false
    )
{%- endmacro %}
