-- A customer with a new order is added up again.
{{ config(materialized='incremental', unique_key='customer_id', incremental_strategy='delete+insert') }}
select customer_id, sum(amount) as spent, max(ordered_at) as ordered_at from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where customer_id in (select customer_id from {{ source('raw', 'orders') }} where ordered_at > (select max(ordered_at) from {{ this }}))
{% endif %}
group by customer_id
