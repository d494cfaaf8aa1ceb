select id, price from {{ source('raw', 'tickets') }} where random() < 0.5
