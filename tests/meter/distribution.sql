{{ config(
    enabled=target.profile_name == 'dyetest' and not reads_landing(),
    tags=['standard'],
    meta={'action': 'halt', 'dimension': 'consistency'}
) }}

-- Only cells that exist are judged: a lost cell is for `partition_period` to find.
select
    summary.region,
    summary.period,
    summary.consumption,
    approved.consumption as approved_consumption
from {{ ref('fct_region_summary') }} as summary
inner join {{ ref('approved_summary') }} as approved
    on summary.region = approved.region and summary.period = approved.period
where abs(summary.consumption - approved.consumption) > {{ var('distribution_tolerance') }} * abs(approved.consumption)
