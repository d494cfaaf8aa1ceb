-- Late rows have a new load time.
{{ config(materialized='incremental') }}
select id, happened_at, _loaded_at from {{ source('raw', 'pings') }}
{% if is_incremental() %}
where _loaded_at > (select max(_loaded_at) from {{ this }})
{% endif %}
