with subscriber_months as (
    select * from {{ ref('fct_consumption') }}
)

select
    region,
    period,
    sum(consumption) as consumption,
    unit,
    count(*) as subscribers,
    count(case when is_estimated then 1 end) as estimated_subscribers
from subscriber_months
group by region, period, unit
