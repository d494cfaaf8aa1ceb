{# What is put off: rows in quarantine, and failures that were let through. #}

{# A batch is released when its check runs and no longer rejects a row of its delivery. #}
{% macro record_quarantine() %}
    {%- set rows -%}
        with judged as (
            select * from {{ dyetest.judged_checks() }} as judged
            where action = 'quarantine' and status = 'active' and outcome <> 'error'
        ),

        rejected as (
            select
                judged.assertion_id || '/' || {{ dyetest.to_text('failures.delivery') }} as batch_id,
                judged.standing_id,
                judged.assertion_id,
                judged.quarantine_ends_at,
                failures.delivery,
                sum(failures.row_count) as row_count,
                1.0 * sum(failures.row_count) / max(failures.delivery_rows) as share_of_batch
            from judged
            inner join dyetest_failures as failures on judged.assertion_id = failures.assertion_id
            where failures.delivery is not null
            group by judged.assertion_id, judged.standing_id, judged.quarantine_ends_at, failures.delivery
        ),

        -- A check that is gone, or no longer quarantines, holds nothing back.
        reviewed as (
            select assertion_id from judged
            union
            select assertion_id from {{ dyetest.ledger('assertion') }}
            where action <> 'quarantine' or status <> 'active'
        )

        select
            coalesce(known.batch_id, rejected.batch_id) as batch_id,
            coalesce(known.verdict_id, rejected.standing_id) as verdict_id,
            coalesce(known.assertion_id, rejected.assertion_id) as assertion_id,
            coalesce(known.delivery, rejected.delivery) as delivery,
            coalesce(rejected.row_count, known.row_count) as row_count,
            coalesce(rejected.share_of_batch, known.share_of_batch) as share_of_batch,
            coalesce(known.quarantined_at, {{ dyetest.this_run() }}) as quarantined_at,
            coalesce(known.expires_at, rejected.quarantine_ends_at) as expires_at,
            case when rejected.batch_id is null then coalesce(known.released_at, {{ dyetest.this_run() }}) end as released_at
        from rejected
        full join {{ dyetest.ledger('quarantine_batch') }} as known on rejected.batch_id = known.batch_id
        where rejected.batch_id is not null or known.assertion_id in (select reviewed.assertion_id from reviewed)
    {%- endset -%}
    {%- if not dyetest.rechecked() -%}
        {%- do dyetest.write_to('quarantine_batch', 'upsert', rows) -%}
    {%- endif -%}
{% endmacro %}


{# An override's debt is paid when its check passes again, and a batch's when it is released. #}
{% macro record_debt() %}
    {%- set rows -%}
        with overrides as (
            select
                override.override_id,
                override.granted_at,
                checks.name,
                checks.owner,
                checks.status,
                versions.version_number,
                min(passed.judged_at) as passed_at
            from {{ dyetest.ledger('override') }} as override
            inner join {{ dyetest.ledger('verdict') }} as verdict on override.verdict_id = verdict.verdict_id
            inner join {{ dyetest.ledger('assertion') }} as checks on verdict.assertion_id = checks.assertion_id
            inner join {{ dyetest.ledger('dataset_version') }} as versions on verdict.version_id = versions.version_id
            left join {{ dyetest.ledger('verdict') }} as passed
                on
                    verdict.assertion_id = passed.assertion_id
                    and passed.outcome in ('pass', 'sample_pass')
                    and not passed.retroactive
                    and override.granted_at < passed.judged_at
            group by
                override.override_id, override.granted_at, checks.name, checks.owner, checks.status,
                versions.version_number
        )

        select
            overrides.override_id as debt_id,
            'override' as kind,
            overrides.name || ' on version ' || {{ dyetest.to_text('overrides.version_number') }} as subject,
            overrides.owner,
            overrides.granted_at as opened_at,
            coalesce(
                known.closed_at,
                overrides.passed_at,
                case when overrides.status = 'retired' then {{ dyetest.this_run() }} end
            ) as closed_at
        from overrides
        left join {{ dyetest.ledger('debt_item') }} as known on overrides.override_id = known.debt_id
        union all
        select
            batches.batch_id as debt_id,
            'expired_quarantine' as kind,
            checks.name || ' in delivery ' || {{ dyetest.to_text('batches.delivery') }} as subject,
            checks.owner,
            batches.expires_at as opened_at,
            batches.released_at as closed_at
        from {{ dyetest.ledger('quarantine_batch') }} as batches
        inner join {{ dyetest.ledger('assertion') }} as checks on batches.assertion_id = checks.assertion_id
        where batches.expires_at <= coalesce(batches.released_at, {{ dyetest.this_run() }})
    {%- endset -%}
    {%- do dyetest.write_to('debt_item', 'upsert', rows) -%}
{% endmacro %}
