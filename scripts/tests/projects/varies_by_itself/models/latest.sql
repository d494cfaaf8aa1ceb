{{ config(materialized='table') }}
select id, taken_at, amount, site
from {{ source('raw', 'readings') }}
qualify row_number() over (partition by id order by taken_at desc) = 1
