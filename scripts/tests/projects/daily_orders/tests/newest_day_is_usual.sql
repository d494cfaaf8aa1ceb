select sum(amount) as total from {{ ref('orders') }}
where ordered_on = (select max(ordered_on) from {{ ref('orders') }})
having count(*) < 20 or sum(amount) not between 200 and 400
