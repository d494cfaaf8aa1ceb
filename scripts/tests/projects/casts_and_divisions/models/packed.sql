{{ config(materialized='table') }}
select
    id,
    depot_id,
    shipped_on,
    units / boxes as units_per_box,
    mod(units, boxes) as loose_units,
    cast(price as double precision) / units as unit_price,
    cast(price as integer) as whole_price
from {{ ref('typed') }}
