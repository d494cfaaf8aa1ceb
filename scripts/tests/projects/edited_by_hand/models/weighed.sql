{{ config(materialized='ephemeral') }}

select load_id, grower_id, harvest, kilos, method, weighed_at
from {{ source('raw', 'loads') }}
where lower(status) = 'weighed'
    and kilos > 0
