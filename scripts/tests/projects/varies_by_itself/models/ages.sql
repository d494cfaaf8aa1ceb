{{ config(materialized='table') }}
select
    id,
    trim(gate) as gate,
    datediff('microsecond', came_at, cast(now() as timestamp)) as age,
    current_timestamp,
    id + epoch_us(timestamptz '{{ run_started_at }}') + epoch_us(timestamp '{{ modules.datetime.datetime.now() }}') as ticks,
    '{{ invocation_id }}' as run_id
from {{ source('raw', 'visits') }}
