-- The lines arrive with their order.
{{ config(materialized='incremental', unique_key=['order_id', 'line_number'], incremental_strategy='delete+insert') }}
select lines.order_id, lines.line_number, lines.quantity, orders.ordered_at
from {{ source('raw', 'orders') }} as orders
inner join {{ source('raw', 'order_lines') }} as lines on orders.id = lines.order_id
{% if is_incremental() %}
where ordered_at > (select max(ordered_at) from {{ this }})
{% endif %}
