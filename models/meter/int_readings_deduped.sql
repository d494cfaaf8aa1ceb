with screened as (
    select * from {{ ref('stg_readings_screened') }}
),

ranked as (
    select
        screened.*,
        -- Two rows in one delivery fail `uniqueness`. The values settle the tie, so that row order never does.
        row_number() over (
            partition by subscriber, period
            order by delivery desc nulls last, index desc, region asc, unit asc, type asc nulls last
        ) as recency
    from screened
)

select
    subscriber,
    period,
    region,
    type,
    index,
    unit,
    delivery
from ranked
where recency = 1
