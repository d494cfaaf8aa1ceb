-- A changed row has a later update time.
{{ config(materialized='incremental', unique_key='id', incremental_strategy='merge') }}
select id, subject, updated_at from {{ source('raw', 'tickets') }}
{% if is_incremental() %}
where updated_at > (select max(updated_at) from {{ this }})
{% endif %}
