-- Rows are chosen by day, and whole weeks are replaced.
{{ config(materialized='incremental', unique_key='week', incremental_strategy='delete+insert') }}
select id, cast(date_trunc('week', ordered_at) as date) as week, ordered_at from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where cast(ordered_at as date) >= (select cast(max(ordered_at) as date) from {{ this }})
{% endif %}
