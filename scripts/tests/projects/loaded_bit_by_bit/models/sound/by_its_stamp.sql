-- It goes by the time of its own last run.
{{ config(materialized='incremental') }}
select id, ordered_at, cast(now() as timestamp) as built_at from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where ordered_at > (select max(built_at) from {{ this }})
{% endif %}
