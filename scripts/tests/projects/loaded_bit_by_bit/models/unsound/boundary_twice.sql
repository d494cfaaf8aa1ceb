-- The newest loaded row is read again.
{{ config(materialized='incremental') }}
select id, ordered_at, amount from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where ordered_at >= (select max(ordered_at) from {{ this }})
{% endif %}
