{{ config(materialized='table') }}
select id, kind, now() as loaded_at, '{{ invocation_id }}' as run_id, row_number() over () as position
from {{ source('raw', 'events') }}
