{# What the ledger asks of the data itself. Only counts and a few findings leave the database. #}

{# Adds the facts of a version to each dataset that this build could read. Returns their partitions. #}
{% macro measure_datasets(datasets) %}
    {%- set partitions, deliveries = [], dyetest.live_deliveries() -%}
    {%- for dataset in datasets if not dyetest.rechecked() -%}
        {%- set is_built = dataset.dbt_status == 'success' -%}
        {%- set was_read = dataset.statuses | select('in', ['pass', 'warn', 'fail']) | list -%}
        {#- A view that broke its test may break a count too, and the ledger with it. -#}
        {%- set may_break = dataset.node.config.get('materialized') == 'view' and 'error' in dataset.statuses -%}
        {%- if was_read or (is_built and not may_break) -%}
            {%- do dataset.update(dyetest.version_of(dataset.node, deliveries)) -%}
            {%- set has_failed = 'fail' in dataset.statuses or 'error' in dataset.statuses -%}
            {%- do dataset.update({
                'may_have_changed': is_built or not dataset.deliveries,
                'is_promoted': not has_failed and (is_built or was_read | length == dataset.statuses | length),
            }) -%}
            {%- if dataset.partition -%}
                {%- do partitions.extend(dyetest.fetch('select distinct %s as dataset_id, %s as partition_key from %s' % (
                    dyetest.quoted(dataset.dataset_id), dyetest.to_text(dataset.partition), dataset.relation_name
                )) | selectattr('partition_key')) -%}
            {%- endif -%}
        {%- endif -%}
    {%- endfor -%}
    {{ return(partitions) }}
{% endmacro %}


{# In the meter warehouse a version is a set of live deliveries. Elsewhere it is a row count and a watermark. #}
{% macro version_of(node, deliveries) %}
    {%- set column = dyetest.meta_of(node).get('watermark') or node.get('loaded_at_field') -%}
    {%- set facts = dyetest.fetch('select count(*) as row_count, %s as watermark from %s' % (
        dyetest.to_text('max(' ~ column ~ ')' if column else 'null'), node.relation_name
    ))[0] -%}
    {%- do facts.update(deliveries if node.package_name == 'dyetest' else {}) -%}
    {%- set content = [facts.row_count, facts.watermark, facts.get('deliveries'), facts.get('content')] -%}
    {{ return(dict(facts, fingerprint=local_md5(content | join('|')))) }}
{% endmacro %}


{#
A failed check's rows, counted by period and delivery, and the worst of them if they are findings with a range.
Another package's test may not run twice, so it is only read where dbt has stored its failures.
#}
{% macro read_failures(check, partition) %}
    {%- set node, id = check.result.node, dyetest.quoted(check.assertion_id) -%}
    {%- set is_ours = 'dyetest' in [check.test.package_name, (check.test.get('test_metadata') or {}).get('namespace')] -%}
    {%- if not (node.should_store_failures or is_ours) -%}
        {{ return({'anomalies': [], 'failures': [
            {'assertion_id': check.assertion_id, 'partition_key': '(all)', 'row_count': check.failing_rows}
        ]}) }}
    {%- endif -%}
    {%- set rows = '(%s\n) as failing' % ('select * from ' ~ node.relation_name if node.should_store_failures else node.compiled_code) -%}
    {%- set columns = dyetest.column_types(rows) -%}
    {%- set period = dyetest.to_text([partition, 'period', 'null'] | select('in', columns | list + ['null']) | first) -%}
    {%- set says = ['problem', 'reason', 'unreadable', 'absent_field', 'column_name', 'null'] -%}
    {%- set is_delivered = check.action == 'quarantine' and 'delivery' in columns -%}
    {%- set counts -%}
        select
            {{ id }} as assertion_id,
            {{ period }} as period,
            cast({{ 'delivery' if is_delivered else 'null' }} as bigint) as delivery,
            count(*) as row_count,
            min({{ dyetest.to_text(says | select('in', columns | list + ['null']) | first) }}) as example
        from {{ rows }}
        group by 1, 2, 3
    {%- endset -%}
    {%- set failures, sizes = dyetest.fetch(counts), dyetest.delivery_sizes() if is_delivered else {} -%}
    {%- for failure in failures -%}
        {%- set is_placed = partition and failure.period and check.dimension != 'timeliness' -%}
        {%- do failure.update({
            'partition_key': failure.period if is_placed else '(none)' if is_delivered else '(all)',
            'delivery_rows': sizes.get(failure.delivery),
        }) -%}
    {%- endfor -%}
    {%- set worst -%}
        select * from (
            select
                {{ id }} as assertion_id,
                {{ period }} as period,
                group_value,
                metric,
                observed,
                expected_low,
                expected_high,
                {{ 'score' if 'score' in columns else 'null' }} as score,
                row_number() over (
                    partition by {{ period }}
                    order by {{ 'abs(score) desc nulls last, ' if 'score' in columns }}group_value, metric, observed
                ) as place
            from {{ rows }}
        ) as ranked
        where place <= {{ dyetest.most_anomalies() }}
    {%- endset -%}
    {%- set range = ['group_value', 'metric', 'observed', 'expected_low', 'expected_high'] -%}
    {{ return({'failures': failures, 'anomalies': [] if range | reject('in', columns) | list else dyetest.fetch(worst)}) }}
{% endmacro %}


{# How many anomalies of one check and period become events of their own. #}
{% macro most_anomalies() %}
    {{ return(20) }}
{% endmacro %}
