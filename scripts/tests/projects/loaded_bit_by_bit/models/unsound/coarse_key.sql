-- The key lacks the id.
{{ config(materialized='incremental', unique_key='customer_id', incremental_strategy='delete+insert') }}
select id, customer_id, ordered_at from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where ordered_at > (select max(ordered_at) from {{ this }})
{% endif %}
