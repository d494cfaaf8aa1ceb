with readings as (
    select * from {{ ref('meter_readings') }}
    where {{ on_landing('is_current', 'true') }}
)

select
    readings.*,
    coalesce(
        {{ rejected_for('check') }},
        case when {{ on_landing('is_contradicted', 'false') }} then 'uniqueness' end,
        'whole_delivery'
    ) as check_name,
    coalesce(
        {{ rejected_for('reason') }},
        case when {{ on_landing('is_contradicted', 'false') }} then 'its file has another value for the same read' end,
        'too many rows of its delivery are rejected'
    ) as reason
from readings
where {{ rejected_for() }} is not null or not {{ on_landing('is_accepted', 'true') }}
