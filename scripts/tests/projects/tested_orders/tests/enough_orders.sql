select count(*) as orders from {{ ref('orders') }}
having count(*) < 100
