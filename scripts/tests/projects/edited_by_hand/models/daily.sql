{{ config(materialized='incremental', unique_key=['day', 'grower_id'], incremental_strategy='delete+insert') }}

select cast(weighed_at as date) as day, grower_id, sum(kilos) as kilos
from {{ source('raw', 'loads') }}
{% if is_incremental() %}
where cast(weighed_at as date) >= (select max(day) from {{ this }})
{% endif %}
group by 1, 2
