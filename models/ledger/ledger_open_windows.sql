{{ config(enabled=dyetest.keeps_ledger()) }}

-- Since which version each check has been failing.
select
    checks.name as check_name,
    dataset.name as dataset,
    failing.version_number as first_failing_version,
    failing.committed_at as failing_since,
    windows.discovered_at,
    checks.owner
from {{ ledger_source('corruption_window') }} as windows
inner join {{ ledger_source('assertion') }} as checks on windows.assertion_id = checks.assertion_id
inner join {{ ledger_source('dataset') }} as dataset on windows.dataset_id = dataset.dataset_id
inner join {{ ledger_source('dataset_version') }} as failing
    on windows.first_failing_version_id = failing.version_id
where windows.first_passing_version_id is null and checks.status <> 'retired'
