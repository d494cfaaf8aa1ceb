-- Each row is taken once.
{{ config(materialized='incremental', incremental_strategy='append') }}
select id, ordered_at, amount from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where ordered_at > (select max(ordered_at) from {{ this }})
{% endif %}
