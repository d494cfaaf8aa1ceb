select ordered_on, id as order_id
from (select *, row_number() over (partition by ordered_on order by status) as place from {{ ref('paid') }}) as ranked
where place = 1
