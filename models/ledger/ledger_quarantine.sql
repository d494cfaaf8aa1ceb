{{ config(enabled=dyetest.keeps_ledger()) }}

-- The batches that are still held back.
select
    checks.name as check_name,
    batches.delivery,
    batches.row_count,
    batches.share_of_batch,
    batches.expires_at,
    checks.owner
from {{ ledger_source('quarantine_batch') }} as batches
inner join {{ ledger_source('assertion') }} as checks on batches.assertion_id = checks.assertion_id
where batches.released_at is null
