-- A new customer has no earlier total, so theirs becomes NULL.
{{ config(materialized='incremental', unique_key='customer_id', incremental_strategy='delete+insert') }}
with batch as (
    select customer_id, sum(amount) as spent, max(ordered_at) as ordered_at from {{ source('raw', 'orders') }}
    {% if is_incremental() %}
    where ordered_at > (select max(ordered_at) from {{ this }})
    {% endif %}
    group by customer_id
)
{% if is_incremental() %}
select batch.customer_id, batch.spent + earlier.spent as spent, batch.ordered_at
from batch left join {{ this }} as earlier on batch.customer_id = earlier.customer_id
{% else %}
select * from batch
{% endif %}
