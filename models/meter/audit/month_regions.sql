{{ config(enabled=explains_the_month(), materialized='view', tags=['bookkeeping']) }}

{%- set max_share = share('max_share_missed', var('max_share_missed', 0.15)) %}

with counted as (
    select
        period,
        region,
        unit,
        count(case when state <> 'not due' then 1 end) as meters_due,
        count(case when state = 'not due' then 1 end) as meters_not_due,
        count(case when state = 'read' then 1 end) as meters_read,
        count(case when state = 'estimated' then 1 end) as meters_estimated,
        count(case when state = 'held' then 1 end) as meters_held,
        count(case when state = 'missed' then 1 end) as meters_missed
    from {{ ref('month_meters') }}
    group by period, region, unit
)

select
    *,
    case
        when meters_due > 0 and meters_missed = meters_due then 'silent'
        when 2 * (meters_missed + meters_held) > meters_due then 'incomplete'
        -- In a small region, a few missed meters are a large share.
        when meters_missed + meters_held > greatest(4, {{ max_share }} * meters_due) then 'incomplete'
        else 'complete'
    end as state
from counted
