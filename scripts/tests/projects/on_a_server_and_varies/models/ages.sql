{{ config(materialized='table') }}
select id, trim(gate) as gate, now() - came_at as age, current_timestamp, clock_timestamp() as built_at
from {{ source('raw', 'visits') }}
