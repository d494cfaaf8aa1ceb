{{ config(materialized='table') }}
select
    row_number() over (order by orders.id) as sale_key,
    orders.id as order_id,
    orders.ordered_on,
    orders.status,
    stores.name as store_name,
    orders.amount
from {{ source('raw', 'orders') }} as orders
inner join {{ source('raw', 'stores') }} as stores on stores.id = orders.store_id
