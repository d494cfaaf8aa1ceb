select id as order_id, buyer as customer_id, placed_at, status, total from {{ source('raw', 'orders') }}
