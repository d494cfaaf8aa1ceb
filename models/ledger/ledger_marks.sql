{{ config(enabled=dyetest.keeps_ledger()) }}

-- The datasets that were built from failing data, until a person has looked at what came of it.
select
    dataset.name as dataset,
    checks.name as check_name,
    marks.hops,
    marks.marked_at,
    {{ dyetest.days_since('marks.marked_at') }} as age_days,
    dataset.owner_team
from {{ ledger_source('suspect_mark') }} as marks
inner join {{ ledger_source('dataset') }} as dataset on marks.dataset_id = dataset.dataset_id
inner join {{ ledger_source('assertion') }} as checks on marks.assertion_id = checks.assertion_id
where marks.cleared_at is null
