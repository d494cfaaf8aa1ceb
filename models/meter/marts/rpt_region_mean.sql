{% do waits_for(['meter_deliveries', 'stg_readings_quarantined', 'int_readings_unpaired']) %}

with summary as (
    select * from {{ ref('fct_region_summary') }}
)

select
    region,
    cast(avg(consumption) as decimal(28, 2)) as mean_consumption,
    unit
from summary
group by region, unit
