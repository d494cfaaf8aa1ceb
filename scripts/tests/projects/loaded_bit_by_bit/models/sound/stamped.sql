-- The stamps differ in each run.
{{ config(materialized='incremental', unique_key='id', incremental_strategy='merge') }}
select id, ordered_at, now() as built_at, '{{ invocation_id }}' as run_id from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where ordered_at > (select max(ordered_at) from {{ this }})
{% endif %}
