{# What row_lineage, `dyetest trace` and retention share. #}

{# A reading's key in the lineage, at the source and at the screen. #}
{% macro reading_id() -%}
    {%- set stamps = dyetest.on_landing(['meter_id', 'read_date', 'delivery', 'source_line'], []) -%}
    concat_ws('/'{% for part in ['subscriber', 'period'] + stamps %}, {{ dyetest.to_text(part) }}{% endfor %})
{%- endmacro %}


{# A read's key in the lineage, from dedupe on. #}
{% macro read_key() -%}
    concat_ws(
        '/', subscriber, period, meter_id, {{ dyetest.to_text('read_date') }}, read_time
        {{- dyetest.on_landing(', base_unit, register', '') }}
    )
{%- endmacro %}


{% macro built(name) %}
    {%- if not load_relation(ref(name)) -%}
        {{ exceptions.raise_compiler_error(
            name ~ ' is not built. Run `dbt build` first, and fix any test that stops it.'
        ) }}
    {%- endif -%}
    {{ return(ref(name)) }}
{% endmacro %}


{# The links that hold now, and the archived ones that retention has cut. #}
{% macro all_links(condition='true') -%}
    {%- set columns = 'from_stage, from_key, from_period, to_stage, to_key, to_period, region, subscriber, from_value, '
        ~ 'source_file, source_line' -%}
    select {{ columns }} from {{ dyetest.built('row_lineage') }} where {{ condition }}
    {%- if dyetest.keeps_ledger() %}
    union
    select {{ columns }} from {{ dyetest.ledger('archived_lineage') }} where {{ condition }}
    {%- endif %}
{%- endmacro %}


{% macro deleted_periods() -%}
    {%- if execute and dyetest.keeps_ledger() -%}
        select period from {{ dyetest.ledger('deleted_period') }}
    {%- else -%}
        select '' as period where false
    {%- endif -%}
{%- endmacro %}


{# Retention keeps the few reads that later months need. What they give the archived months is not served again. #}
{% macro last_archived_period() -%}
    {%- if execute and dyetest.keeps_ledger() and not dyetest.rechecked() -%}
        (select coalesce(max(archived.period), '') from {{ dyetest.ledger('archived_summary') }} as archived)
    {%- else -%}
        ''
    {%- endif -%}
{%- endmacro %}
