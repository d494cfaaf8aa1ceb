-- Every fifth order has no receipt.
{{ config(materialized='incremental', unique_key='receipt', incremental_strategy='merge') }}
select id, receipt, ordered_at from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where ordered_at > (select max(ordered_at) - interval '1 day' from {{ this }})
{% endif %}
