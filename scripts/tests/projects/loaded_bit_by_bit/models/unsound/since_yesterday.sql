-- It counts back from today.
{{ config(materialized='incremental', unique_key='id', incremental_strategy='merge') }}
select id, ordered_at from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where ordered_at >= current_date - 2
{% endif %}
