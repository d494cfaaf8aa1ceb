{{ config(materialized='table') }}

select cast(orders.ordered_at as date) as order_date, stores.name as store, sum(orders.amount) as revenue
from {{ ref('stg_orders') }} as orders
inner join {{ source('raw', 'stores') }} as stores on orders.store_id = stores.id
where orders.status <> 'returned'
group by 1, 2
