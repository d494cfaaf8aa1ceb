{# What was judged, and by which rule. #}

{% macro record_datasets() %}
    {%- set rows -%}
        select
            {%- for column in ['dataset_id', 'name', 'relation_name', 'tier'] %}
            coalesce(now.{{ column }}, known.{{ column }}) as {{ column }},
            {%- endfor %}
            now.owner_team,
            now.staleness_limit_minutes,
            case when now.dbt_status = 'success' then {{ dyetest.this_run() }} else known.built_at end as built_at,
            coalesce(now.dbt_status <> 'success', known.is_held, false) as is_held,
            now.dataset_id is null as is_retired
        from dyetest_datasets as now
        full join {{ dyetest.ledger('dataset') }} as known on now.dataset_id = known.dataset_id
    {%- endset -%}
    {%- do dyetest.write_to('dataset', 'replace', rows) -%}
{% endmacro %}


{% macro record_assertions() %}
    {%- set rows -%}
        select assertion_id, name, dataset_id, type, dimension, action, owner, status
        from dyetest_checks
        union all
        select assertion_id, name, dataset_id, type, dimension, action, owner, 'retired' as status
        from {{ dyetest.ledger('assertion') }}
        where assertion_id not in (select checks.assertion_id from dyetest_checks as checks)
    {%- endset -%}
    {%- do dyetest.write_to('assertion', 'replace', rows) -%}

    {%- set rows -%}
        select
            checks.*,
            coalesce(known.published_at, {{ dyetest.this_run() }}) as published_at
        from dyetest_checks as checks
        left join {{ dyetest.ledger('assertion_version') }} as known
            on checks.assertion_version_id = known.assertion_version_id
    {%- endset -%}
    {%- do dyetest.write_to('assertion_version', 'upsert', rows) -%}
{% endmacro %}


{# A new version where the content changed. One that an earlier build stopped may be promoted by this one. #}
{% macro record_versions() %}
    {%- set rows -%}
        with compared as (
            select
                now.*,
                latest.version_number as latest_number,
                latest.version_id is null or (now.may_have_changed and now.fingerprint <> latest.fingerprint) as is_new
            from dyetest_datasets as now
            left join {{ dyetest.latest_versions(dyetest.ledger('dataset_version')) }} as latest
                on now.dataset_id = latest.dataset_id
            where now.fingerprint is not null
        )

        select
            dataset_id || '@' || {{ dyetest.to_text('coalesce(latest_number, 0) + 1') }} as version_id,
            dataset_id,
            coalesce(latest_number, 0) + 1 as version_number,
            fingerprint,
            {{ dyetest.this_run() }} as committed_at,
            watermark, row_count, deliveries, landed, is_promoted
        from compared
        where is_new
        union all
        select
            known.version_id, known.dataset_id, known.version_number, known.fingerprint, known.committed_at,
            known.watermark, known.row_count, known.deliveries, known.landed, compared.is_promoted
        from {{ dyetest.ledger('dataset_version') }} as known
        inner join compared on known.dataset_id = compared.dataset_id and known.version_number = compared.latest_number
        where compared.is_promoted and not compared.is_new
    {%- endset -%}
    {%- do dyetest.write_to('dataset_version', 'upsert', rows) -%}
{% endmacro %}


{# Each check that ran, with the version that it judged and the verdict that stands on that version, if any. #}
{% macro judged_checks() -%}
    (
        select
            checks.*,
            versions.version_id,
            standing.verdict_id as standing_id,
            coalesce(standing.revision, 0) as standing_revision,
            standing.verdict_id is null
            or standing.outcome <> checks.outcome
            or standing.action_taken is distinct from checks.action_taken
            or standing.failing_rows is distinct from checks.failing_rows
            or standing.assertion_version_id <> checks.assertion_version_id as is_news
        from dyetest_checks as checks
        {%- if dyetest.rechecked() %}
        inner join {{ dyetest.ledger('dataset_version') }} as versions
            on
                checks.dataset_id = versions.dataset_id
                and versions.version_id = {{ dyetest.quoted(dyetest.rechecked().version_id) }}
        {%- else %}
        inner join dyetest_datasets as datasets
            on checks.dataset_id = datasets.dataset_id and datasets.fingerprint is not null
        inner join {{ dyetest.latest_versions(dyetest.ledger('dataset_version')) }} as versions
            on checks.dataset_id = versions.dataset_id
        {%- endif %}
        left join {{ dyetest.standing_verdicts(dyetest.ledger('verdict')) }} as standing
            on checks.assertion_id = standing.assertion_id and versions.version_id = standing.version_id
        where checks.outcome is not null
    )
{%- endmacro %}


{# A verdict is written only where it says something new of its data version. #}
{% macro record_verdicts() %}
    {%- set rows -%}
        select
            *,
            md5(version_id || assertion_id || '#' || {{ dyetest.to_text('standing_revision + 1') }}) as verdict_id,
            standing_revision + 1 as revision,
            standing_id as supersedes,
            {{ 'true' if dyetest.rechecked() else 'false' }} as retroactive,
            {{ dyetest.this_run() }} as judged_at
        from {{ dyetest.judged_checks() }} as judged
        where is_news
    {%- endset -%}
    {%- do dyetest.write_to('verdict', 'append', rows) -%}

    {%- set rows -%}
        select distinct
            md5(judged.standing_id || failures.partition_key) as failure_id,
            judged.standing_id as verdict_id,
            failures.partition_key
        from {{ dyetest.judged_checks() }} as judged
        inner join dyetest_failures as failures on judged.assertion_id = failures.assertion_id
    {%- endset -%}
    {%- do dyetest.write_to('failed_partition', 'append', rows) -%}
{% endmacro %}
