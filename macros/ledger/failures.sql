{# What the ledger asks of a failed check's rows. #}

{# Another package's test may not run twice, so its rows are only read where dbt has stored them. #}
{% macro read_failures(check, partition) %}
    {%- set node, count = check.result.node, check.failing_rows -%}
    {%- set unread = [{
        'kind': 'failure', 'metric': 'failing rows', 'row_count': count,
        'observed': count, 'expected_low': 0, 'expected_high': 0,
    }] -%}
    {%- if not (node.should_store_failures or dyetest.is_our_test(check.test)) -%}
        {{ return({'findings': unread, 'failures': [
            {'assertion_id': check.assertion_id, 'partition_key': '(all)', 'row_count': count}
        ]}) }}
    {%- endif -%}
    {%- set query = 'select * from ' ~ node.relation_name if node.should_store_failures else node.compiled_code -%}
    {%- set rows = '(%s\n) as failing' % query -%}
    {#- Each column's name in SQL, by its name in lower case. -#}
    {%- set columns = {} -%}
    {%- for column in adapter.get_column_schema_from_query('select * from ' ~ rows ~ ' limit 0') -%}
        {%- if modules.re.fullmatch('[\\w ]+', column.name) -%}
            {%- do columns.update({column.name | lower: adapter.quote(column.name)}) -%}
        {%- endif -%}
    {%- endfor -%}
    {%- set period = dyetest.to_text(columns.get(partition | lower) or columns.get('period', 'null')) -%}
    {{ return({
        'failures': dyetest.count_failures(check, rows, columns, period, partition),
        'findings': dyetest.telling_rows(check, rows, columns, period) or unread,
    }) }}
{% endmacro %}


{# What a failing row says is wrong, as SQL. #}
{% macro words_of(check, columns) %}
    {%- set words = {
        'absent_field': "absent_field || ' is missing'",
        'found_type': "column_name || ': ' || found_type",
        'problem': columns.get('problem'),
        'reason': columns.get('reason'),
        'unreadable': "'unreadable ' || unreadable",
        'expected_low': "metric || ' (' || group_value || ')'",
        'occurrences': dyetest.to_text(columns.values() | first) ~ " || ' occurs more than once'",
    } if columns and dyetest.is_our_test(check.test) else {'problem': columns.get('problem')} -%}
    {{ return(dyetest.to_text(words.get(words | select('in', columns) | first, 'null'))) }}
{% endmacro %}


{# By period and delivery, each with the words of one row where the test has any. #}
{% macro count_failures(check, rows, columns, period, is_partitioned) %}
    {%- set is_delivered = check.action == 'quarantine' and 'delivery' in columns -%}
    {%- set counts -%}
        select
            {{ dyetest.quoted(check.assertion_id) }} as assertion_id,
            {{ period }} as period,
            cast({{ 'delivery' if is_delivered else 'null' }} as bigint) as delivery,
            count(*) as row_count,
            min({{ dyetest.words_of(check, columns) }}) as example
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


{#
The three newest rows of each cause. Of a test of anomalies that names no causes, the worst twenty of each period, by
which a later build tells a new anomaly from one that goes on. More than twenty count as one series.
#}
{% macro telling_rows(check, rows, columns, period) %}
    {%- set has_range = 'expected_low' in columns and dyetest.is_our_test(check.test) -%}
    {%- set by_series = has_range and 'cause' not in columns -%}
    {#- Each delivery's rows in quarantine are news, whatever is still there from earlier ones. -#}
    {%- set is_delivered = check.action == 'quarantine' and 'delivery' in columns -%}
    {%- set delivery = "'delivery ' || " ~ dyetest.to_text('delivery') if is_delivered else 'null' -%}
    {%- set grain = (check.test.get('test_metadata') or {}).get('kwargs', {}).get('grain') if by_series -%}
    {%- set shown, is_worded = [], 'problem' in columns and 'group_value' in columns -%}
    {%- for name in (columns | reject('eq', 'cause') | list)[:6] -%}
        {%- set text = dyetest.to_text(columns[name]) -%}
        {%- do shown.append("'%s=' || substring(coalesce(%s, 'NULL'), 1, 80)" % (name, text)) -%}
    {%- endfor -%}
    {%- set group = dyetest.to_text(columns.get('group_value', 'null')) -%}
    {%- set problem = dyetest.to_text(columns.get('problem', 'null')) -%}
    {%- set shown = [period, group, problem] if is_worded else shown -%}
    {%- set telling -%}
        select
            *,
            {%- if by_series %}
            case when in_period > 20 then '(many)' else concat_ws('|', group_value, metric) end as series,
            {{ dyetest.to_step('period', render(grain)) if grain else 'null' }} as step,
            {%- endif %}
            {%- if not has_range %}
            'failing rows' as metric, row_count as observed, 0 as expected_low, 0 as expected_high,
            {%- endif %}
            '{{ 'anomaly' if has_range else 'failure' }}' as kind
        from (
            select
                *,
                count(*) over (partition by cause) as row_count,
                count(*) over (partition by period) as in_period,
                row_number() over (
                    partition by {{ 'period' if by_series else 'cause' }}
                    order by period desc nulls last, abs(score) desc nulls last, group_value, message, example
                ) as place
            from (
                select
                    {{ dyetest.to_text(columns.get('cause', delivery)) }} as cause,
                    {{ period }} as period,
                    {{ group }} as group_value,
                    {{ dyetest.to_double('score' if has_range and 'score' in columns else 'null') }} as score,
                    {{ 'metric, observed, expected_low, expected_high,' if has_range }}
                    {{ problem if has_range else dyetest.words_of(check, columns) }} as message,
                    {%- if shown and check.test.config.meta.get('examples', true) %}
                    concat_ws(', ', {{ shown | join(', ') }}) as example
                    {%- else %}
                    {{ dyetest.to_text('null') }} as example
                    {%- endif %}
                from {{ rows }}
            ) as worded
        ) as ranked
        where place <= {{ 20 if by_series else 3 }}
        order by period desc nulls last, place
    {%- endset -%}
    {{ return(dyetest.fetch(telling)) }}
{% endmacro %}
