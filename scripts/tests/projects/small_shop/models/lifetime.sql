select customers.id as customer_id, customers.name, sum(orders.amount) as lifetime_value
from {{ source('raw', 'customers') }} as customers
left join {{ source('raw', 'orders') }} as orders on orders.customer_id = customers.id
group by customers.id, customers.name
