with orders as (
    select * from {{ ref('paid') }}
)

select id as order_id, ordered_on, {{ in_euros('cents') }} as revenue, '{{ invocation_id }}' as built_by
from orders
