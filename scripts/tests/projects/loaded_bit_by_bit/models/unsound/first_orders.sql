-- Whether an order is the first is decided within the batch.
{{ config(materialized='incremental', unique_key='id', incremental_strategy='merge') }}
select
    id,
    ordered_at,
    row_number() over (partition by customer_id order by ordered_at) = 1 as is_first
from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where ordered_at > (select max(ordered_at) from {{ this }})
{% endif %}
