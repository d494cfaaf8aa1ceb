{{ config(materialized='incremental') }}
select * from {{ source('raw', 'updates') }}
{% if is_incremental() %} where day > (select max(day) from {{ this }}) {% endif %}
