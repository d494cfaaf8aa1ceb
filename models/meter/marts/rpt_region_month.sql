{% do waits_for(['meter_deliveries', 'stg_readings_quarantined', 'meter_steps']) %}

with summary as (
    select * from {{ ref('fct_region_summary') }}
)

select
    region,
    period,
    unit,
    cast(consumption as decimal(28, 4)) as consumption,
    share_covered,
    cast(1.0 * estimated_subscribers / subscribers as decimal(5, 4)) as share_estimated
from summary
