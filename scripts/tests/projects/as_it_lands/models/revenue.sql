{{ config(materialized='table') }}
select cast(ordered_at as date) as day, sum(amount) as revenue, sum(sum(amount)) over (order by day) as so_far
from {{ ref('stg_orders') }}
where status <> 'placed'
group by 1
