with summary as (
    select * from {{ ref('fct_region_summary') }}
)

select
    region,
    cast(avg(consumption) as decimal(28, 2)) as mean_consumption
from summary
group by region
