select id, customer_id, ordered_on, status, cents
from {{ source('raw', 'orders') }}
where status = 'paid'
