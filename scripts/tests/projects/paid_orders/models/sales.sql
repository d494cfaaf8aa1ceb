with paid as (
    select order_id, sum(amount) as amount from {{ source('raw', 'payments') }} group by order_id
)

select orders.id as order_id, orders.ordered_on, coalesce(paid.amount, 0) as amount
from {{ source('raw', 'orders') }} as orders
left join paid on paid.order_id = orders.id
