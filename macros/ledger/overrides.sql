{# Letting one halted version through. #}

{# The overrides that stand: a verdict's latest, once its debt item is written too. #}
{% macro standing_overrides(overrides, debts) -%}
    (
        select * from (
            select
                override.*,
                max(override.granted_at) over (partition by override.verdict_id) as last_granted_at
            from {{ overrides }} as override
            inner join {{ debts }} as debt on override.override_id = debt.debt_id
        ) as granted
        where granted_at = last_granted_at
    )
{%- endmacro %}


{% macro overridden_verdicts() -%}
    select overrides.verdict_id
    from {{ dyetest.standing_overrides(dyetest.ledger('override'), dyetest.ledger('debt_item')) }} as overrides
    where overrides.expires_at > {{ dyetest.this_run() }}
{%- endmacro %}


{# Whether an override covers this very rule on the data as it is now. #}
{% macro is_overridden(test) %}
    {%- set dataset = dyetest.dataset_of(test) if dyetest.keeps_ledger() and not dyetest.rechecked() -%}
    {%- if not dataset -%}
        {{ return(false) }}
    {%- endif -%}
    {%- set rule = dyetest.assertion_version_id(test, dataset) -%}
    {%- set covered -%}
        select versions.fingerprint
        from {{ dyetest.ledger('verdict') }} as verdict
        inner join {{ dyetest.ledger('dataset_version') }} as versions on verdict.version_id = versions.version_id
        where
            verdict.assertion_version_id = {{ dyetest.quoted(rule) }}
            and verdict.verdict_id in ({{ dyetest.overridden_verdicts() }})
    {%- endset -%}
    {%- set fingerprints = dyetest.fetch(covered) | map(attribute='fingerprint') | list -%}
    {{ return(fingerprints and dyetest.version_of(dataset, dyetest.live_deliveries()).fingerprint in fingerprints) }}
{% endmacro %}


{# dbt run-operation dyetest.grant_override --args '{check: NAME, reason: TEXT, by: WHO, hours: 24}' #}
{% macro grant_override(check=none, reason=none, by=none, hours=24) %}
    {%- set test, by = dyetest.find_check(check), dyetest.signed(by, reason) -%}
    {%- set expiry = run_started_at + modules.datetime.timedelta(hours=dyetest.above_zero('hours', hours)) -%}
    {%- if adapter.dispatch('get_test_sql', 'dbt').macro.package_name != 'dyetest' -%}
        {{ exceptions.raise_compiler_error('An override would have no effect here. ' ~ dyetest.how_to_hook_tests()) }}
    {%- endif -%}
    {%- do dyetest.open_ledger() -%}
    {%- do dyetest.begin_ledger() -%}
    {%- set failing -%}
        select verdict.verdict_id, verdict.action_taken, latest.version_number
        from {{ dyetest.standing_verdicts(dyetest.ledger('verdict')) }} as verdict
        inner join {{ dyetest.latest_versions(dyetest.ledger('dataset_version')) }} as latest
            on verdict.version_id = latest.version_id
        where
            verdict.outcome = 'fail' and verdict.action_taken <> 'alert'
            and verdict.assertion_version_id
            = {{ dyetest.quoted(dyetest.assertion_version_id(test, dyetest.dataset_of(test))) }}
    {%- endset -%}
    {%- set verdicts = dyetest.fetch(failing) -%}
    {%- set can_halt = test.config.severity | lower == 'error' or dyetest.warnings_halt() -%}
    {%- if not verdicts or not (can_halt or verdicts[0].action_taken == 'halt') -%}
        {{ exceptions.raise_compiler_error(
            test.name ~ ' did not halt the last build that ran it, so there is nothing to let through. '
            ~ '`dyetest status --details` shows what did.'
        ) }}
    {%- endif -%}
    {%- set row -%}
        select
            '{{ invocation_id }}' as override_id,
            '{{ verdicts[0].verdict_id }}' as verdict_id,
            {{ dyetest.quoted(by) }} as granted_by,
            {{ dyetest.quoted(reason) }} as justification,
            {{ dyetest.this_run() }} as granted_at,
            {{ dyetest.moment(expiry) }} as expires_at
    {%- endset -%}
    {%- do dyetest.write_to('override', 'append', row) -%}
    {%- do dyetest.record_debt() -%}
    {%- do adapter.commit() -%}
    {%- do log('%s lets version %d through until %s UTC, and a debt item is open. Now build again.' % (
        test.name, verdicts[0].version_number, expiry.strftime('%Y-%m-%d %H:%M')
    ), info=true) -%}
{% endmacro %}
