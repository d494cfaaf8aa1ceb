-- The join lacks the line number, so an order has two rows for one key.
{{ config(materialized='incremental', unique_key='id', incremental_strategy='merge') }}
select orders.id, orders.ordered_at, lines.quantity
from {{ source('raw', 'orders') }} as orders
inner join {{ source('raw', 'order_lines') }} as lines on orders.id = lines.order_id
{% if is_incremental() %}
where ordered_at > (select max(ordered_at) - interval '1 day' from {{ this }})
{% endif %}
