{# The state of each dataset's partitions, which follows from the verdicts that stand. #}
{% macro record_states() %}
    {%- set states = [
        'good', 'stale', 'sampled', 'unchecked', 'suspect', 'quarantined', 'late', 'overridden', 'broken'
    ] -%}
    {%- set rows -%}
        with versions as (
            select
                *,
                max(version_number) over (partition by dataset_id) as last_number
            from {{ dyetest.ledger('dataset_version') }}
        ),

        checks as (
            select
                assertion.*,
                published.published_at
            from {{ dyetest.ledger('assertion') }} as assertion
            inner join (
                select assertion_id, min(published_at) as published_at
                from {{ dyetest.ledger('assertion_version') }}
                group by assertion_id
            ) as published on assertion.assertion_id = published.assertion_id
            where assertion.status <> 'retired'
        ),

        standing as (
            select
                verdict.*,
                checks.dimension,
                verdict.verdict_id in ({{ dyetest.overridden_verdicts() }}) as is_overridden
            from {{ dyetest.standing_verdicts(dyetest.ledger('verdict')) }} as verdict
            inner join checks on verdict.assertion_id = checks.assertion_id
        ),

        -- The higher the number, the worse the state.
        doubts as (
            select
                standing.version_id,
                coalesce(failed.partition_key, '(all)') as partition_key,
                case
                    when standing.outcome = 'sample_pass' then {{ states.index('sampled') }}
                    when standing.outcome = 'error' then {{ states.index('broken') }}
                    when standing.is_overridden then {{ states.index('overridden') }}
                    when standing.dimension = 'timeliness' then {{ states.index('stale') }}
                    when standing.dimension = 'completeness' and failed.partition_key <> '(all)'
                        then {{ states.index('late') }}
                    when standing.action_taken = 'alert' then {{ states.index('suspect') }}
                    when standing.action_taken = 'quarantine' then {{ states.index('quarantined') }}
                    else {{ states.index('broken') }}
                end as doubt
            from standing
            left join {{ dyetest.ledger('failed_partition') }} as failed on standing.verdict_id = failed.verdict_id
            where standing.outcome <> 'pass'
            union all
            select
                versions.version_id,
                '(all)' as partition_key,
                {{ states.index('unchecked') }} as doubt
            from versions
            inner join checks on versions.dataset_id = checks.dataset_id
            left join standing on versions.version_id = standing.version_id and checks.assertion_id = standing.assertion_id
            where standing.verdict_id is null and checks.action = 'halt' and checks.published_at <= versions.committed_at
            union all
            -- What was built from data that a halting check fails is not good, whatever its own checks say.
            select
                versions.version_id,
                '(all)' as partition_key,
                {{ states.index('suspect') }} as doubt
            from {{ dyetest.ledger('suspect_mark') }} as marks
            inner join {{ dyetest.window_spans() }} as spans on marks.window_id = spans.window_id
            inner join standing
                on spans.assertion_id = standing.assertion_id and spans.first_failing_version_id = standing.version_id
            inner join versions on marks.dataset_id = versions.dataset_id
            where standing.action_taken = 'halt' and {{ dyetest.is_inside('versions.committed_at') }}
        ),

        partitions as (
            select dataset_id, partition_key from dyetest_partitions
            union
            select dataset_id, partition_key from {{ dyetest.ledger('dataset_state') }}
            where dataset_id in (select now.dataset_id from dyetest_datasets as now where now.fingerprint is null)
            union
            select dataset_id, '(all)' as partition_key from dyetest_datasets
            union
            select versions.dataset_id, doubts.partition_key
            from doubts
            inner join versions on doubts.version_id = versions.version_id
            where versions.version_number = versions.last_number
        ),

        -- A doubt about the whole table is one about each partition, but a stale table is right as far as it goes.
        history as (
            select
                partitions.dataset_id,
                partitions.partition_key,
                versions.version_number,
                versions.last_number,
                coalesce(max(doubts.doubt), 0) as doubt
            from partitions
            left join versions on partitions.dataset_id = versions.dataset_id
            left join doubts
                on
                    versions.version_id = doubts.version_id
                    and (
                        partitions.partition_key in ('(all)', doubts.partition_key)
                        or (doubts.partition_key = '(all)' and doubts.doubt <> {{ states.index('stale') }})
                    )
            group by partitions.dataset_id, partitions.partition_key, versions.version_number, versions.last_number
        ),

        summed_up as (
            select
                dataset_id,
                partition_key,
                max(last_number) as last_number,
                max(case when version_number = last_number then doubt end) as doubt,
                max(case when doubt <= {{ states.index('stale') }} then version_number end) as last_good_number
            from history
            group by dataset_id, partition_key
        )

        select
            summed_up.dataset_id || '/' || summed_up.partition_key as state_id,
            summed_up.dataset_id,
            summed_up.partition_key,
            case
                when dataset.is_held and summed_up.partition_key = '(all)' then 'held'
                {%- for state in states %}
                when summed_up.doubt = {{ loop.index0 }} then '{{ state }}'
                {%- endfor %}
                else 'unchecked'
            end as state,
            summed_up.dataset_id || '@' || {{ dyetest.to_text('summed_up.last_number') }} as version_id,
            summed_up.dataset_id || '@' || {{ dyetest.to_text('summed_up.last_good_number') }} as last_good_version_id
        from summed_up
        inner join {{ dyetest.ledger('dataset') }} as dataset on summed_up.dataset_id = dataset.dataset_id
        where not dataset.is_retired
    {%- endset -%}
    {%- do dyetest.write_to('dataset_state', 'replace', rows) -%}
{% endmacro %}
