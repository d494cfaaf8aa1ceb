{{ config(enabled=dyetest.keeps_ledger()) }}

-- The checks that did not pass in full on their dataset's latest version.
select
    checks.name as check_name,
    dataset.name as dataset,
    latest.version_number as version,
    verdict.outcome,
    verdict.failing_rows,
    verdict.sample_fraction,
    verdict.message,
    verdict.action_taken as action,
    checks.owner
from {{ dyetest.standing_verdicts(ledger_source('verdict')) }} as verdict
inner join {{ dyetest.latest_versions(ledger_source('dataset_version')) }} as latest
    on verdict.version_id = latest.version_id
inner join {{ ledger_source('assertion') }} as checks on verdict.assertion_id = checks.assertion_id
inner join {{ ledger_source('dataset') }} as dataset on checks.dataset_id = dataset.dataset_id
where verdict.outcome <> 'pass' and checks.status <> 'retired'
