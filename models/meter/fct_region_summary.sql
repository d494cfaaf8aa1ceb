with subscriber_months as (
    select * from {{ ref('fct_consumption') }}
)

select
    region,
    period,
    sum(consumption) as consumption
from subscriber_months
group by region, period
