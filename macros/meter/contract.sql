{# Readers of the var `meter_contract`. #}

{% macro required_fields(contract) %}
    {%- set fields = [] -%}
    {%- for name, column in contract.columns.items() if column.get('required') -%}
        {%- do fields.append(name) -%}
    {%- endfor -%}
    {{ return(fields) }}
{% endmacro %}


{% macro contract_types(contract) %}
    {%- set types = {} -%}
    {%- for name, column in contract.columns.items() -%}
        {%- set choices = ['text', 'month', 'number', 'integer', 'date', 'time'] -%}
        {%- do types.update({name: dyetest.one_of('The type of ' ~ name, column.get('type'), choices)}) -%}
    {%- endfor -%}
    {{ return(types) }}
{% endmacro %}


{# The contract as `has_columns` reads it. The sample has none of the optional columns but `type`. #}
{% macro contract_kinds(contract) %}
    {%- set kinds = {'delivery': 'number'} -%}
    {#- Before version 2 of the contract, `load` kept a multiplier as text. The screen reads either. -#}
    {%- for name, type in dyetest.contract_types(contract).items() if name != 'multiplier' -%}
        {%- if dyetest.reads_landing() or name in dyetest.required_fields(contract) + ['type'] -%}
            {%- do kinds.update({name: {'month': 'text', 'time': 'text', 'integer': 'number'}.get(type, type)}) -%}
        {%- endif -%}
    {%- endfor -%}
    {{ return(kinds) }}
{% endmacro %}


{% macro sql_type(type) -%}
    {%- set types = {'number': 'decimal(18, 4)', 'integer': 'bigint', 'date': 'date', 'boolean': 'boolean'} -%}
    {{ types.get(type, dbt.type_string()) }}
{%- endmacro %}


{# The first column outside the contract in which two landed rows differ: its name as `column`, or both `values`. #}
{% macro first_difference(one, other, part) -%}
    {%- set known = var('meter_contract').columns | list + dyetest.landing_types() | list + dyetest.source_columns()
        + ['run_id', 'loaded_at'] -%}
    case
        when false then {{ dyetest.to_text('null') }}
        {%- for name in dyetest.landed_columns() if name | lower not in known %}
        {%- set values = [one ~ '.' ~ adapter.quote(name), other ~ '.' ~ adapter.quote(name)] %}
        when {{ dyetest.to_text(values[0]) }} is distinct from {{ dyetest.to_text(values[1]) }}
            then {{ dyetest.quoted(name) if part == 'column' else dyetest.group_label(values) }}
        {%- endfor %}
    end
{%- endmacro %}
