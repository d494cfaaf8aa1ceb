{% do waits_for(['meter_deliveries', 'stg_readings_quarantined', 'meter_steps']) %}

with summary as (
    select
        *,
        period = max(period) over (partition by region, unit) as is_newest
    from {{ ref('fct_region_summary') }}
)

-- A few early reads must not drag the mean down, so the newest month counts once it is half covered.
select
    region,
    cast(avg(case when share_covered >= 0.5 or not is_newest then consumption end) as decimal(28, 2))
        as mean_consumption,
    unit
from summary
group by region, unit
