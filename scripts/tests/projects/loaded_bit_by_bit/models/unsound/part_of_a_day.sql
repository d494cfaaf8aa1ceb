-- The orders since the last run replace their whole day.
{{ config(materialized='incremental', unique_key='day', incremental_strategy='merge') }}
select cast(ordered_at as date) as day, sum(amount) as revenue, max(ordered_at) as last_at from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where ordered_at > (select max(last_at) from {{ this }})
{% endif %}
group by 1
