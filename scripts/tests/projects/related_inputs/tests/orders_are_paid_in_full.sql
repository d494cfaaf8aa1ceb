select order_id from {{ ref('paid_orders') }} group by order_id having sum(amount) is distinct from max(total)
