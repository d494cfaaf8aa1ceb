with readings as (
    select * from {{ ref('meter_readings') }}
)

select
    subscriber,
    period,
    region,
    type,
    index,
    unit,
    delivery
from readings
where {{ rejection_reason() }} is null
