{{ config(materialized='table') }}
select
    depots.name,
    count(*) / depots.docks as shipments_per_dock,
    sum(packed.whole_price) as revenue,
    max(packed.shipped_on) as last_shipped_on
from {{ ref('packed') }} as packed
inner join {{ ref('depots') }} as depots on packed.depot_id = depots.id
group by depots.name, depots.docks
