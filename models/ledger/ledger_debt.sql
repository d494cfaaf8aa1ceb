{{ config(enabled=dyetest.keeps_ledger()) }}

-- What was put off and is still owed.
select
    kind,
    subject,
    owner,
    opened_at,
    {{ dyetest.days_since('opened_at') }} as age_days
from {{ ledger_source('debt_item') }}
where closed_at is null
