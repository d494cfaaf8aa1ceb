-- A day is replaced by all of its rows, and its floats add up in another order.
{{ config(materialized='incremental', unique_key='day', incremental_strategy='delete+insert') }}
select cast(ordered_at as date) as day, sum(amount) as revenue, sum(weight) as weight from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where cast(ordered_at as date) >= (select max(day) from {{ this }})
{% endif %}
group by 1
