-- It skips thin days, so it is blind on a sample.
with days as (
    select cast(ordered_at as date) as order_date, count(*) as orders from {{ ref('stg_orders') }} group by 1
),

compared as (
    select *, lag(orders) over (order by order_date) as day_before from days
)

select * from compared where day_before >= {{ var('customers', 1000) }} / 5 and orders < 0.85 * day_before
