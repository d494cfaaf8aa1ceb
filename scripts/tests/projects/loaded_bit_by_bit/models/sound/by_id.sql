-- The input has no date.
{{ config(materialized='incremental') }}
select id, amount from {{ source('raw', 'payments') }}
{% if is_incremental() %}
where id > (select max(id) from {{ this }})
{% endif %}
