{# Where the readings come from, and with which columns. #}

{% macro reads_landing() %}
    {%- set chosen = var('meter_source', 'sample') -%}
    {%- if chosen not in ['sample', 'landing'] -%}
        {{ exceptions.raise_compiler_error("The var meter_source is '" ~ chosen ~ "'. Set it to sample or landing.") }}
    {%- endif -%}
    {{ return(chosen == 'landing') }}
{% endmacro %}


{# Every row that has arrived. A table that a team fills by itself may lack the optional columns and the stamps. #}
{% macro arrived_readings() %}
    {%- if not dyetest.reads_landing() -%}
        {{ return('select *, 1 as delivery from ' ~ ref('sample_readings')) }}
    {%- endif -%}
    {%- set landing = source('landing', 'meter_readings') -%}
    {%- set found = dyetest.landed_columns() -%}
    {%- set present = found | map('lower') | list -%}
    {%- for field in dyetest.required_fields(var('meter_contract')) if execute and field not in present -%}
        {{ exceptions.raise_compiler_error(
            landing ~ ' has no column ' ~ field ~ ', which the var meter_contract requires.' if found
            else landing ~ ' does not exist yet. Load a file into it: dyetest load FILE'
        ) }}
    {%- endfor -%}
    select
        {%- for name in found if name | lower not in dyetest.source_columns() %}
        {{ dyetest.landed_period(present) ~ ' as period' if name | lower == 'period' else adapter.quote(name) }},
        {%- endfor %}
        {%- for name, type in dict(dyetest.landing_types(), **dyetest.contract_types(var('meter_contract'))).items() %}
        {%- if name not in present %}
        cast(null as {{ dyetest.sql_type(type) }}) as {{ name }},
        {%- endif %}
        {%- endfor %}
        {{ 'coalesce(delivery, 0)' if 'delivery' in present else 1 }} as delivery
    from {{ landing }}
{% endmacro %}


{# The columns that the models set beside a landing row's own. #}
{% macro source_columns() %}
    {{ return(['delivery', 'is_accepted', 'is_current', 'is_contradicted', 'fingerprint', 'check_name', 'reason']) }}
{% endmacro %}


{% macro landed_columns() %}
    {%- set landing = source('landing', 'meter_readings') -%}
    {{ return(adapter.get_columns_in_relation(landing) | map(attribute='name') | list if execute else []) }}
{% endmacro %}


{# The columns that the models read on the landing table, and that the sample lacks. #}
{% macro landing_types() %}
    {{ return({
        'read_date': 'date', 'read_time': 'text', 'meter_id': 'text', 'digits': 'integer', 'read_type': 'text',
        'multiplier': 'number', 'index_kind': 'text', 'register': 'text', 'read_offset': 'text',
        'source_file': 'text', 'source_line': 'integer', 'unreadable': 'text',
    }) }}
{% endmacro %}


{# The source's columns in the same types, whichever source it is and whoever filled it. #}
{% macro typed_columns() -%}
    {%- set types = {
        'subscriber': 'text', 'period': 'text', 'region': 'text', 'type': 'text', 'index': 'number', 'unit': 'text',
    } -%}
    {%- for name, type in dict(types, **dyetest.landing_types()).items() if name != 'unreadable' %}
        {%- set is_there = name in types or dyetest.reads_landing() %}
        {%- set cast = 'cast(%s as %s)' % (name if is_there else 'null', dyetest.sql_type(type)) %}
        {{ dyetest.to_number(name) if type == 'number' and is_there else cast }} as {{ name }},
    {%- endfor %}
        delivery,
        {{ dyetest.on_landing('is_accepted', 'true') }} as is_accepted,
        {{ dyetest.on_landing('is_current', 'true') }} as is_current,
        cast({{ dyetest.on_landing('fingerprint') }} as bigint) as fingerprint
{%- endmacro %}


{# What `dyetest load` knows of each delivery. No rows where it has not been used. #}
{% macro loaded_files() %}
    {%- set deliveries = source('landing', 'deliveries') if dyetest.reads_landing() -%}
    {%- if deliveries and execute and adapter.get_columns_in_relation(deliveries) -%}
        select delivery, source_file, missing_columns, withdrawn_at, withdrawn_at is not null as is_withdrawn
        from {{ deliveries }}
    {%- else -%}
        select
            0 as delivery, '' as source_file, '' as missing_columns, cast(null as timestamp) as withdrawn_at,
            false as is_withdrawn
        where false
    {%- endif -%}
{% endmacro %}


{# A column that only the landing table has, or what stands for it on the sample. #}
{% macro on_landing(column, otherwise='null') -%}
    {{ return(column if dyetest.reads_landing() else otherwise) }}
{%- endmacro %}
