{{ config(materialized='table') }}
select orders.id as order_id, orders.store_id, stores.name as store_name, orders.ordered_at, orders.guest_name, orders.amount, count(items.id) as items
from {{ source('raw', 'orders') }} as orders
left join {{ source('raw', 'stores') }} as stores on stores.id = orders.store_id
left join {{ source('raw', 'items') }} as items on items.order_id = orders.id
group by all
