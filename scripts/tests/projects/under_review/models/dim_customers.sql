select customers.id as customer_id, customers.town, count(paid.id) as orders
from {{ source('raw', 'customers') }} as customers
left join {{ ref('paid') }} as paid on paid.customer_id = customers.id
group by 1, 2
