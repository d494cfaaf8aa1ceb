{{ config(materialized='table') }}

with baskets as (
    select items.order_id, count(*) as items, sum(items.quantity * products.price) as list_value
    from {{ ref('stg_items') }} as items
    left join {{ source('raw', 'products') }} as products on items.product_id = products.id
    group by items.order_id
)

select orders.*, baskets.items, baskets.list_value
from {{ ref('stg_orders') }} as orders
left join baskets on orders.order_id = baskets.order_id
