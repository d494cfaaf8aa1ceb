{# What the ledger asks of a failed check's rows. #}

{# Another package's test may not run twice, so its rows are only read where dbt has stored them. #}
{% macro read_failures(check, partition) %}
    {%- set node = check.result.node -%}
    {%- if not (node.should_store_failures or dyetest.is_our_test(check.test)) -%}
        {{ return({'anomalies': [], 'failures': [
            {'assertion_id': check.assertion_id, 'partition_key': '(all)', 'row_count': check.failing_rows}
        ]}) }}
    {%- endif -%}
    {%- set query = 'select * from ' ~ node.relation_name if node.should_store_failures else node.compiled_code -%}
    {%- set rows = '(%s\n) as failing' % query -%}
    {%- set columns = dyetest.column_types(rows) | list -%}
    {%- set period = dyetest.to_text([partition, 'period', 'null'] | select('in', columns + ['null']) | first) -%}
    {%- set has_range = 'expected_low' in columns and dyetest.is_our_test(check.test) -%}
    {{ return({
        'failures': dyetest.count_failures(check, rows, columns, period, partition),
        'anomalies': dyetest.worst_anomalies(check, rows, columns, period) if has_range else [],
    }) }}
{% endmacro %}


{# By period and delivery, each with the words of one row where the test has any. #}
{% macro count_failures(check, rows, columns, period, is_partitioned) %}
    {%- set is_delivered = check.action == 'quarantine' and 'delivery' in columns -%}
    {%- set words = {
        'absent_field': "absent_field || ' is missing'",
        'found_type': "column_name || ': ' || found_type",
        'problem': dyetest.to_text('problem'),
        'reason': dyetest.to_text('reason'),
        'unreadable': "'unreadable ' || unreadable",
        'expected_low': "metric || ' (' || group_value || ')'",
        'occurrences': dyetest.to_text(adapter.quote(columns[0])) ~ " || ' occurs more than once'",
    } if dyetest.is_our_test(check.test) else {} -%}
    {%- set counts -%}
        select
            {{ dyetest.quoted(check.assertion_id) }} as assertion_id,
            {{ period }} as period,
            cast({{ 'delivery' if is_delivered else 'null' }} as bigint) as delivery,
            count(*) as row_count,
            min({{ words.get(words | select('in', columns) | first, dyetest.to_text('null')) }}) as example
        from {{ rows }}
        group by 1, 2, 3
        order by 2 desc nulls last, 3 desc
    {%- endset -%}
    {%- set failures, sizes = dyetest.fetch(counts), dyetest.delivery_sizes() if is_delivered else {} -%}
    {%- for failure in failures -%}
        {#- Under a limit, other partitions may fail unseen. -#}
        {%- set is_complete = not check.test.config.get('limit') -%}
        {%- set is_placed = is_partitioned and is_complete and failure.period and check.dimension != 'timeliness' -%}
        {%- do failure.update({
            'partition_key': failure.period if is_placed else '(none)' if is_delivered else '(all)',
            'delivery_rows': sizes.get(failure.delivery),
        }) -%}
    {%- endfor -%}
    {{ return(failures) }}
{% endmacro %}


{# The newest period that failed, in a few words. #}
{% macro gist_of(failures) %}
    {%- set newest = failures[0] if failures else {} -%}
    {%- set others = failures | map(attribute='period') | unique | list | length - 1 -%}
    {%- set place = newest.period ~ (' and %d more' % others if others else '') if newest.get('period') -%}
    {{ return([newest.get('example'), place] | select | join(' in ') or none) }}
{% endmacro %}


{% macro worst_anomalies(check, rows, columns, period) %}
    {%- set score = 'score' if 'score' in columns else dyetest.to_double('null') -%}
    {%- set worst -%}
        select * from (
            select
                {{ dyetest.quoted(check.assertion_id) }} as assertion_id,
                {{ period }} as period,
                group_value,
                metric,
                observed,
                expected_low,
                expected_high,
                {{ score }} as score,
                row_number() over (
                    partition by {{ period }} order by abs({{ score }}) desc nulls last, group_value, metric, observed
                ) as place
            from {{ rows }}
        ) as ranked
        where place <= {{ dyetest.most_anomalies() }}
    {%- endset -%}
    {{ return(dyetest.fetch(worst)) }}
{% endmacro %}


{# How many anomalies of one check and period become events of their own. #}
{% macro most_anomalies() %}
    {{ return(20) }}
{% endmacro %}
