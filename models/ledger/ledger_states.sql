{{ config(enabled=dyetest.keeps_ledger()) }}

-- Each dataset's state by partition. (all) is the worst of them.
select
    dataset.name as dataset,
    states.partition_key,
    states.state,
    latest.version_number as version,
    last_good.version_number as last_good_version,
    dataset.tier,
    dataset.owner_team
from {{ ledger_source('dataset_state') }} as states
inner join {{ ledger_source('dataset') }} as dataset on states.dataset_id = dataset.dataset_id
left join {{ ledger_source('dataset_version') }} as latest on states.version_id = latest.version_id
left join {{ ledger_source('dataset_version') }} as last_good on states.last_good_version_id = last_good.version_id
