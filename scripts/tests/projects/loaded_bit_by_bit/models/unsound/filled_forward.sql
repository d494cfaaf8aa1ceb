-- The window has no partition, so a value goes from one customer to the next.
{{ config(materialized='incremental') }}
select
    id,
    ordered_at,
    coalesce(receipt, lag(receipt) over (order by ordered_at), 'none') || lag(customer_id, 1, 0) over (order by ordered_at) as receipt
from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where ordered_at > (select max(ordered_at) from {{ this }})
{% endif %}
