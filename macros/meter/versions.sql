{# The warehouse's data versions, which are sets of deliveries, and going back to one. #}

{# Each delivery's rows, total index, content and status. None outside the warehouse, or before its first build. #}
{% macro delivery_totals() %}
    {%- set node = graph.nodes.get('model.dyetest.meter_deliveries') -%}
    {%- if not node or not adapter.get_relation(node.database, node.schema, node.alias) -%}
        {{ return([]) }}
    {%- endif -%}
    {%- set totals -%}
        select
            delivery,
            status,
            sum(row_count) as row_count,
            coalesce(sum(index_total), 0) as index_total,
            sum(fingerprint % 999999937) as content
        from {{ node.relation_name }}
        group by delivery, status
        order by delivery
    {%- endset -%}
    {{ return(dyetest.fetch(totals)) }}
{% endmacro %}


{% macro landed(totals) %}
    {{ return('%d rows, index %.4f' % (totals | sum('row_count'), totals | sum('index_total'))) }}
{% endmacro %}


{% macro live_deliveries() %}
    {%- set live = dyetest.delivery_totals() | rejectattr('status', 'eq', 'withdrawn') | list -%}
    {{ return({
        'deliveries': live | join(',', 'delivery'),
        'landed': dyetest.landed(live),
        'content': dyetest.landed(live) ~ ' ' ~ live | sum('content'),
    } if live else {}) }}
{% endmacro %}


{% macro delivery_sizes() %}
    {%- set sizes = {} -%}
    {%- for total in dyetest.delivery_totals() -%}
        {%- do sizes.update({total.delivery: total.row_count}) -%}
    {%- endfor -%}
    {{ return(sizes) }}
{% endmacro %}


{# While `dyetest recheck` builds an earlier version aside: {version_id, deliveries}. #}
{% macro rechecked() %}
    {{ return(var('dyetest_recheck', none)) }}
{% endmacro %}


{# For `dyetest recheck`: a check's dataset and versions, newest first, and whether each can still be rebuilt. #}
{% macro versions_to_recheck(check) %}
    {%- set test = dyetest.find_check(check) -%}
    {%- set dataset = dyetest.dataset_of(test) -%}
    {%- if dataset.package_name != 'dyetest' -%}
        {{ exceptions.raise_compiler_error('Only the meter project keeps its earlier versions, as deliveries.') }}
    {%- endif -%}
    {%- do dyetest.open_ledger() -%}
    {%- set totals = dyetest.delivery_totals() -%}
    {%- set versions = dyetest.fetch('select * from %s where dataset_id = %s order by version_number desc' % (
        dyetest.ledger('dataset_version'), dyetest.quoted(dataset.unique_id)
    )) | selectattr('deliveries') | list -%}
    {%- for version in versions -%}
        {%- set deliveries = version.deliveries.split(',') | map('int') | list -%}
        {%- set landed = dyetest.landed(totals | selectattr('delivery', 'in', deliveries) | list) -%}
        {%- do version.update({'deliveries': deliveries, 'is_intact': version.landed == landed}) -%}
    {%- endfor -%}
    {{ return({
        'name': test.name,
        'test': test.fqn | join('.'),
        'is_sampled': dyetest.sample_fraction_of(test) < 1,
        'dataset': dataset.name,
        'versions': versions,
    }) }}
{% endmacro %}


{% macro drop_recheck() %}
    {%- set node = graph.nodes['model.dyetest.meter_deliveries'] -%}
    {%- if dyetest.rechecked() and node.schema.endswith('dyetest_recheck') -%}
        {%- do adapter.drop_schema(api.Relation.create(node.database, node.schema)) -%}
    {%- endif -%}
{% endmacro %}
