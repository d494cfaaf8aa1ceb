select
    id,
    depot_id,
    carrier,
    cast(shipped_on as date) as shipped_on,
    cast(units as integer) as units,
    cast(price as decimal(8, 2)) as price,
    boxes
from {{ ref('shipments') }}
