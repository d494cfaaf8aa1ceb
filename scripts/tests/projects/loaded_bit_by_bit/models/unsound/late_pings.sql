-- The load times show that some rows come late.
{{ config(materialized='incremental') }}
select id, happened_at from {{ source('raw', 'pings') }}
{% if is_incremental() %}
where happened_at > (select max(happened_at) from {{ this }})
{% endif %}
