select cast(customers.country as text) as country, sum(orders.amount) as amount
from {{ ref('orders') }} as orders
inner join {{ ref('customers') }} as customers on orders.customer_id = customers.id
group by 1
