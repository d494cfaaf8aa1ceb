{{ config(materialized='table') }}
select city, sum(amount) as revenue from {{ ref('paid_orders') }} join {{ ref('customers') }} using (customer_id) group by city
