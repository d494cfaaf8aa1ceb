{# Reading and writing, inside the open transaction. #}

{% macro run(sql) %}
    {%- call statement(auto_begin=true) -%}{{ sql }}{%- endcall -%}
{% endmacro %}


{# The rows of a small result, as mappings. #}
{% macro fetch(sql) %}
    {%- call statement('dyetest_fetch', fetch_result=true, auto_begin=true) -%}{{ sql }}{%- endcall -%}
    {%- set table, rows = load_result('dyetest_fetch').table, [] -%}
    {%- for row in table.rows -%}
        {%- do rows.append(dict(zip(table.column_names | map('lower'), row))) -%}
    {%- endfor -%}
    {{ return(rows) }}
{% endmacro %}


{# Mappings as a SELECT. `columns` is {name: type}. #}
{% macro rows_as_select(columns, rows) %}
    {%- set is_plain = modules.re.compile('[\\w .:@/()-]*').fullmatch -%}
    select
        {%- for name, type in columns.items() %}
        cast({{ name }} as {{ dyetest.ledger_type(type) }}) as {{ name }}{{ ',' if not loop.last }}
        {%- endfor %}
    from (values
        {%- for row in rows or [{}] %}
        (
            {%- for name in columns -%}
                {%- set value = row.get(name) -%}
                {{ 'null' if value is none else "'%s'" % value if is_plain(value | string) else dyetest.quoted(value) }}
                {{- ', ' if not loop.last -}}
            {%- endfor -%}
        ){{ ',' if not loop.last }}
        {%- endfor %}
    ) as given ({{ columns | join(', ') }})
    where {{ 'true' if rows else 'false' }}
{% endmacro %}


{% macro stage(name, columns, rows) %}
    {%- do dyetest.run('create or replace temporary view ' ~ name ~ ' as ' ~ dyetest.rows_as_select(columns, rows)) -%}
{% endmacro %}


{#
Writes a SELECT that has the table's columns but `format`. `append` leaves the rows alone whose
key is there, `upsert` replaces them, and `replace` also removes the rows that the SELECT lacks.
#}
{% macro write_to(name, mode, select) %}
    {%- set table = dyetest.ledger_table(name) -%}
    {%- set key = table.columns | first -%}
    {%- set rows -%}
        select
            {%- for column in table.columns.values() %}
            cast({{ dyetest.ledger_format() if column.name == 'format' else column.name }}
                as {{ dyetest.ledger_type(column.data_type) }}) as {{ column.name }}{{ ',' if not loop.last }}
            {%- endfor %}
        from ({{ select }}) as written
    {%- endset -%}
    {%- if mode == 'append' -%}
        {%- do dyetest.run('insert into %s %s where not exists (select 1 from %s as kept where kept.%s = written.%s)'
            % (table.relation_name, rows, table.relation_name, key, key)) -%}
    {%- else -%}
        {%- do adapter.dispatch('rewrite', 'dyetest')(table.relation_name, key, rows, mode == 'replace') -%}
    {%- endif -%}
{% endmacro %}


{% macro default__rewrite(table, key, rows, is_whole) %}
    {%- call statement(auto_begin=true) -%}
        create temporary table dyetest_rows as {{ rows }};
        delete from {{ table }} where {{ key }} in (
            select {{ key }} from (select * from {{ table }} except select * from dyetest_rows) as differing
            {%- if not is_whole %}
            where {{ key }} in (select {{ key }} from dyetest_rows)
            {%- endif %}
        );
        insert into {{ table }} select * from dyetest_rows except select * from {{ table }};
        drop table dyetest_rows
    {%- endcall -%}
{% endmacro %}

{# Spark can't change a row. The new content gets a table of its own first, from which a killed write is done again. #}
{% macro spark__rewrite(table, key, rows, is_whole) %}
    {%- set content -%}
        with changed as ({{ rows }})
        select * from changed
        {%- if not is_whole %}
        union all
        select kept.* from {{ table }} as kept left anti join changed on kept.{{ key }} = changed.{{ key }}
        {%- endif %}
    {%- endset -%}
    {%- set next = table ~ '__next_' ~ invocation_id[:8] -%}
    {%- do dyetest.run('create table ' ~ next ~ ' as ' ~ content) -%}
    {%- do dyetest.take_over(table, next) -%}
{% endmacro %}


{% macro take_over(table, next) %}
    {%- do dyetest.run('insert overwrite table ' ~ table ~ ' select * from ' ~ next) -%}
    {%- do dyetest.run('drop table ' ~ next) -%}
{% endmacro %}


{% macro default__finish_writes(schema) %}
{% endmacro %}

{% macro spark__finish_writes(schema) %}
    {%- for name in dyetest.fetch('show tables in ' ~ schema) | map(attribute='tablename') if '__next_' in name -%}
        {%- do dyetest.take_over(schema ~ '.' ~ name.split('__next_')[0], schema ~ '.' ~ name) -%}
    {%- endfor -%}
{% endmacro %}
