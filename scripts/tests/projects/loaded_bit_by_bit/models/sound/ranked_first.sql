-- The window sees all rows, and the filter comes after it.
{{ config(materialized='incremental', unique_key='id', incremental_strategy='merge') }}
select * from (
    select id, ordered_at, row_number() over (partition by customer_id order by ordered_at) as place from {{ source('raw', 'orders') }}
) as ranked
{% if is_incremental() %}
where ordered_at > (select max(ordered_at) from {{ this }})
{% endif %}
