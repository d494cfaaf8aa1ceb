-- A day that is partly loaded is never read again.
{{ config(materialized='incremental') }}
select id, cast(ordered_at as date) as day, amount from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where cast(ordered_at as date) > (select max(day) from {{ this }})
{% endif %}
