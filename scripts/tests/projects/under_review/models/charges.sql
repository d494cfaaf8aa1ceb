select orders.id as order_id, fees.fee, orders.cents > {{ var('large_above') }} as is_large
from {{ source('raw', 'orders') }} as orders
inner join {{ ref('fees') }} as fees on fees.status = orders.status
