{# Where the readings come from, and which of them the source checks judge. #}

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


{#
Source checks judge each key's latest delivery, so that a corrected month stops failing. A check that quarantines sees
the rejected rows too. The others see what goes on, or a row in quarantine could halt the build. None sees the few reads
that retention kept of a deleted month.
#}
{% macro judged_readings(readings, action=none) -%}
    {%- if dyetest.reads_landing() -%}
        (
            select
                *,
                {{ dyetest.base_unit(dyetest.to_text('unit')) }} as unit_family,
                {{ dyetest.read_kind() }} as read_class
            from {{ readings }}
            where
                is_current
                {%- if action != 'quarantine' %}
                and is_accepted and {{ dyetest.was_read() }} and period not in ({{ dyetest.deleted_periods() }})
                {%- endif %}
        )
    {%- else -%}
        {{ readings }}
    {%- endif -%}
{%- endmacro %}


{# dbt's hook for what a generic test reads. Through it, a team's own source checks judge the same rows as ours. #}
{% macro default__get_where_subquery(relation) -%}
    {%- if execute and model.attached_node == 'model.dyetest.meter_readings' and dyetest.reads_landing() -%}
        {#- This one reports on held reads, and not on rejected rows. -#}
        {%- set action = model.config.meta.get('action') if model.name != 'counters_together' -%}
        {%- set judged = dyetest.judged_readings(relation, action) ~ ' judged_readings' -%}
        {{ return(dbt.default__get_where_subquery(judged)) }}
    {%- endif -%}
    {{ return(dbt.default__get_where_subquery(relation)) }}
{%- endmacro %}


{#
dbt skips a model after a failed test only if all that the test reads lies above that model. This puts it there.
Only parsing needs the ref, so a unit test gives no rows for it. The harness skips no model, and leaves out all that
depends on bookkeeping such as meter_steps. So there nothing waits, or the served models would not be graded.
#}
{% macro waits_for(names) -%}
    {%- for name in names if not execute and not var('dyetest_sandbox', false) -%}
        {%- do ref(name) -%}
    {%- endfor -%}
{% endmacro %}


{# What tells the readings of one delivery apart, as one text. #}
{% macro reading_key() -%}
    {{ dyetest.group_label(
        ['subscriber', 'period', 'meter_id', 'register', 'read_date', 'read_time', 'read_offset', 'read_type', 'unit', 'index']
    ) }}
{%- endmacro %}


{#
Whether two rows, each with its `read_moment`, are about the same read. Reads of other times, meters or registers stand
beside each other, and so does a new meter's undated zero.
#}
{% macro is_sent_again(earlier, later) -%}
    {{ earlier }}.subscriber = {{ later }}.subscriber
    and {{ earlier }}.period = {{ later }}.period
    and {{ earlier }}.delivery < {{ later }}.delivery
    and coalesce({{ earlier }}.meter_id = {{ later }}.meter_id, true)
    and coalesce(
        {{ earlier }}.read_moment = {{ later }}.read_moment,
        coalesce({{ earlier }}.read_time = {{ later }}.read_time, true) and coalesce(
            {{ earlier }}.read_date = {{ later }}.read_date,
            {{ later }}.meter_id is null
            or ({{ dyetest.to_number(earlier ~ '.index') }} = 0) = ({{ dyetest.to_number(later ~ '.index') }} = 0),
            true
        )
    )
    and coalesce({{ dyetest.register_name(earlier ~ '.register') }} = {{ dyetest.register_name(later ~ '.register') }}, true)
{%- endmacro %}
