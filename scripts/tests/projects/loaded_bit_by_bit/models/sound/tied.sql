-- Which order stands for a day is a tie.
{{ config(materialized='incremental', unique_key='day', incremental_strategy='delete+insert') }}
select day, id from (
    select id, cast(ordered_at as date) as day, row_number() over (partition by cast(ordered_at as date) order by id % 1) as place
    from {{ source('raw', 'orders') }}
) as ranked
where place = 1
{% if is_incremental() %}
and day >= (select max(day) from {{ this }})
{% endif %}
