select id as order_id, customer_id, store_id, ordered_at, status, amount from {{ source('raw', 'orders') }}
