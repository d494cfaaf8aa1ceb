select id as customer_id, email, city from {{ source('raw', 'customers') }}
