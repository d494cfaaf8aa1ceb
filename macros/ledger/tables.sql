{# The ledger's tables, as models/ledger/ declares them. #}

{% macro ledger_format() %}
    {{ return(1) }}
{% endmacro %}


{% macro ledger_table(name) %}
    {%- for source in ['dyetest', 'dyetest_log', 'dyetest_archive'] -%}
        {%- set id = 'source.dyetest.%s.%s' % (source, name) -%}
        {%- if id in graph.sources -%}
            {{ return(graph.sources[id]) }}
        {%- endif -%}
    {%- endfor -%}
    {{ exceptions.raise_compiler_error('This project keeps no ledger. Set the var dyetest_ledger to true.') }}
{% endmacro %}


{% macro ledger(name) %}
    {{ return(dyetest.ledger_table(name).relation_name) }}
{% endmacro %}


{# For the views. `dbt build --empty` would make them read no rows, and so report that all is well. #}
{% macro ledger_source(name) %}
    {{ return(source('dyetest', name).render()) }}
{% endmacro %}


{% macro ledger_type(type) %}
    {{ return({'string': dbt.type_string(), 'double': dyetest.type_double()}.get(type, type)) }}
{% endmacro %}


{# Creates what is missing, and refuses a ledger that a later release wrote. #}
{% macro open_ledger() %}
    {%- set first = dyetest.ledger_table('dataset') -%}
    {%- if not adapter.check_schema_exists(first.database, first.schema) -%}
        {%- do adapter.create_schema(api.Relation.create(first.database, first.schema)) -%}
    {%- endif -%}
    {%- for table in graph.sources.values() if table.package_name == 'dyetest' and table.schema == first.schema -%}
        {%- if not adapter.get_relation(table.database, table.schema, table.identifier) -%}
            {%- call statement(auto_begin=true) -%}
                create table if not exists {{ table.relation_name }} (
                    {%- for column in table.columns.values() %}
                    {{ column.name }} {{ dyetest.ledger_type(column.data_type) }}{{ ',' if not loop.last }}
                    {%- endfor %}
                )
            {%- endcall -%}
        {%- endif -%}
    {%- endfor -%}
    {%- do adapter.dispatch('finish_writes', 'dyetest')(first.schema) -%}
    {%- set found = dyetest.fetch('select max(format) as format from ' ~ first.relation_name)[0].format or 0 -%}
    {%- do adapter.commit() -%}
    {%- if found > dyetest.ledger_format() -%}
        {{ exceptions.raise_compiler_error(
            'The ledger in ' ~ first.schema ~ ' has format ' ~ found ~ ', and this dyetest writes '
            ~ dyetest.ledger_format() ~ '. Upgrade dyetest.'
        ) }}
    {%- endif -%}
{% endmacro %}


{# Two builds that end together take turns. #}
{% macro begin_ledger() %}
    {%- do adapter.dispatch('begin_ledger', 'dyetest')() -%}
{% endmacro %}

{% macro default__begin_ledger() %}
{% endmacro %}

{# After its first commit on a connection, dbt-postgres opens no transaction by itself. #}
{% macro postgres__begin_ledger() %}
    {%- do dyetest.run('begin; lock table ' ~ dyetest.ledger('dataset') ~ ' in exclusive mode') -%}
{% endmacro %}


{# The verdicts that no later one has superseded. #}
{% macro standing_verdicts(verdicts) -%}
    (
        select * from (
            select
                *,
                max(revision) over (partition by version_id, assertion_id) as last_revision
            from {{ verdicts }}
        ) as revisions
        where revision = last_revision
    )
{%- endmacro %}


{% macro latest_versions(versions) -%}
    (
        select * from (
            select
                *,
                max(version_number) over (partition by dataset_id) as last_number
            from {{ versions }}
        ) as numbered
        where version_number = last_number
    )
{%- endmacro %}
