{{ config(enabled=dyetest.keeps_ledger()) }}

-- The overrides that have not expired.
select
    checks.name as check_name,
    versions.version_number as version,
    overrides.granted_by,
    overrides.justification,
    overrides.expires_at
from {{ dyetest.standing_overrides(ledger_source('override'), ledger_source('debt_item')) }} as overrides
inner join {{ ledger_source('verdict') }} as verdict on overrides.verdict_id = verdict.verdict_id
inner join {{ ledger_source('assertion') }} as checks on verdict.assertion_id = checks.assertion_id
inner join {{ ledger_source('dataset_version') }} as versions on verdict.version_id = versions.version_id
where overrides.expires_at > {{ dyetest.utc_now() }}
