{# For the models that tell people about the month and about earlier figures. A trial build has no use for them. #}

{% macro explains_the_month() %}
    {{ return(target.profile_name == 'dyetest' and not var('dyetest_sandbox', false) and not dyetest.rechecked()) }}
{% endmacro %}


{% macro keeps_history() %}
    {{ return(dyetest.explains_the_month() and dyetest.reads_landing()) }}
{% endmacro %}


{# Both served tables in one shape. #}
{% macro served_figures(totals, means) -%}
    select
        {{ dyetest.to_text("'total'") }} as figure,
        region,
        period,
        unit,
        cast(consumption as decimal(28, 4)) as value,
        cast(share_covered as decimal(5, 4)) as share_covered,
        cast(share_estimated as decimal(5, 4)) as share_estimated
    from {{ totals }}
    union all
    select 'mean', region, null, unit, cast(mean_consumption as decimal(28, 4)), null, null
    from {{ means }}
    where mean_consumption is not null
{%- endmacro %}


{# These models as an earlier build left them, by name. Empty unless all are there. #}
{% macro existing_relations(names) %}
    {%- set found = {} -%}
    {%- for name in names if execute -%}
        {%- set node = graph.nodes['model.dyetest.' ~ name] -%}
        {%- do found.update({name: adapter.get_relation(node.database, node.schema, node.alias)}) -%}
    {%- endfor -%}
    {{ return(found if found.values() | select | list | length == names | length else {}) }}
{% endmacro %}


{# Since when the served tables have stood as they are. Without a ledger, it is only known that they did just now. #}
{% macro served_since() -%}
    {%- set just_now = dyetest.moment(run_started_at - modules.datetime.timedelta(seconds=1)) -%}
    {%- if dyetest.keeps_ledger() -%}
        (
            select coalesce(max(committed_at), {{ just_now }}) from {{ dyetest.ledger('dataset_version') }}
            where dataset_id = 'model.dyetest.rpt_region_month'
        )
    {%- else -%}
        {{ just_now }}
    {%- endif -%}
{%- endmacro %}


{# An aggregate of texts, with commas between. dbt-spark warns if it is asked for an order. #}
{% macro joined(text, order) -%}
    {{ dbt.listagg(text, "', '", none if target.type == 'spark' else 'order by ' ~ order) }}
{%- endmacro %}
