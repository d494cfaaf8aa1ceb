{{ config(
    enabled=target.profile_name == 'dyetest' and reads_landing(),
    meta={'action': 'quarantine', 'dimension': 'validity', 'dataset': 'meter_readings'}
) }}

-- Fails the build and skips nothing: the delivery is held back already, and the others go on.
with deliveries as (
    select * from {{ ref('meter_deliveries') }}
)

select
    delivery as quarantined_delivery,
    source_file,
    source_line,
    period,
    reason
from {{ ref('quarantine') }}
where
    delivery = (select max(deliveries.delivery) from deliveries)
    and delivery in (select deliveries.delivery from deliveries where deliveries.status = 'quarantined')
