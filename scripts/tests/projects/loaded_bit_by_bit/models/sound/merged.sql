-- It looks back three days.
{{ config(materialized='incremental', unique_key='id', incremental_strategy='merge') }}
select id, ordered_at, amount from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where ordered_at > (select max(ordered_at) - interval '3 days' from {{ this }})
{% endif %}
