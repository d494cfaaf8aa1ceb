{{ config(materialized='table') }}

select l.load_id, l.grower_id, l.method, coalesce(l.kilos * {{ in_euros('cents') }}, 0) as amount
from {{ ref('weighed') }} as l
left join {{ source('raw', 'prices') }} as p on l.grower_id = p.grower_id
    and l.harvest = p.harvest
