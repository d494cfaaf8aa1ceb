{#
What people are told. An event's id stays the same for as long as its check keeps failing in the same way, so a monthly
build does not report an old anomaly again. After the check has passed, the same failure is news.
#}
{% macro record_events() %}
    {%- set rows -%}
        with passes as (
            select assertion_id, count(*) as passes
            from {{ dyetest.ledger('verdict') }}
            where outcome in ('pass', 'sample_pass') and not retroactive
            group by assertion_id
        ),

        findings as (
            select
                assertion_id, 'anomaly' as kind, period, group_value, metric,
                observed, expected_low, expected_high, score, null as message
            from dyetest_anomalies
            union all
            select
                assertion_id, 'failure' as kind, period, null as group_value, 'failing rows' as metric,
                sum(row_count) as observed, 0 as expected_low, 0 as expected_high, null as score, min(example) as message
            from dyetest_failures
            group by assertion_id, period
            having
                sum(row_count) > {{ dyetest.most_anomalies() }}
                or assertion_id not in (select anomalies.assertion_id from dyetest_anomalies as anomalies)
            union all
            select
                assertion_id, 'error' as kind, null as period, null as group_value, null as metric,
                null as observed, null as expected_low, null as expected_high, null as score, message
            from dyetest_checks
            where outcome = 'error'
        ),

        events as (
            select
                checks.assertion_id || '#' || {{ dyetest.to_text('coalesce(passes.passes, 0)') }} as occasion,
                findings.kind,
                checks.name as check_name,
                datasets.name as dataset,
                checks.action_taken as action,
                findings.period, findings.group_value, findings.metric,
                findings.observed, findings.expected_low, findings.expected_high, findings.score, findings.message,
                checks.owner
            from findings
            inner join dyetest_checks as checks on findings.assertion_id = checks.assertion_id
            inner join dyetest_datasets as datasets on checks.dataset_id = datasets.dataset_id
            left join passes on checks.assertion_id = passes.assertion_id
            union all
            select
                now.dataset_id || '#' || coalesce({{ dyetest.to_text('known.built_at') }}, '') as occasion,
                'error' as kind, null as check_name, now.name as dataset, 'halt' as action,
                null as period, null as group_value, null as metric,
                null as observed, null as expected_low, null as expected_high, null as score, now.message,
                now.recipient as owner
            from dyetest_datasets as now
            inner join {{ dyetest.ledger('dataset') }} as known on now.dataset_id = known.dataset_id
            where now.dbt_status = 'error'
        )

        select distinct
            md5(concat_ws(
                '|', occasion, kind, period, group_value, metric,
                {#- A sum of floats differs in its last digits from one build to the next. #}
                {{ dyetest.to_text('cast(observed as real)') }}
            )) as event_id,
            *,
            {{ dyetest.this_run() }} as recorded_at
        from events
    {%- endset -%}
    {%- if not dyetest.rechecked() -%}
        {%- do dyetest.write_to('event', 'append', rows) -%}
    {%- endif -%}
{% endmacro %}
