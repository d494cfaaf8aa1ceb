{{ config(enabled=dyetest.keeps_ledger()) }}

-- The datasets whose readers have had no new version for longer than their limit.
with promoted as (
    select
        dataset_id,
        coalesce(max(case when is_promoted then committed_at end), min(committed_at)) as unchanged_since
    from {{ ledger_source('dataset_version') }}
    group by dataset_id
)

select
    dataset.name as dataset,
    promoted.unchanged_since,
    cast(floor({{ dyetest.minutes_since('promoted.unchanged_since') }}) as bigint) as age_minutes,
    dataset.staleness_limit_minutes,
    dataset.owner_team
from {{ ledger_source('dataset') }} as dataset
inner join promoted on dataset.dataset_id = promoted.dataset_id
where
    not dataset.is_retired
    and {{ dyetest.minutes_since('promoted.unchanged_since') }} > dataset.staleness_limit_minutes
