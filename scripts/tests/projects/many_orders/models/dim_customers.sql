{{ config(materialized='table') }}

with spending as (
    select customer_id, count(*) as orders, sum(amount) as lifetime_value
    from {{ ref('fct_orders') }}
    group by customer_id
)

select customers.*, spending.orders, spending.lifetime_value
from {{ ref('stg_customers') }} as customers
left join spending on customers.customer_id = spending.customer_id
