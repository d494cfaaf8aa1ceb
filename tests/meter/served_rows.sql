{{ config(severity='warn', meta={'action': 'alert', 'dimension': 'completeness', 'dataset': 'rpt_region_month'}) }}

-- The last stage's account: each summary cell is served once, and is behind one mean.
select
    summary.region,
    summary.period,
    summary.unit
from {{ ref('fct_region_summary') }} as summary
left join {{ ref('rpt_region_month') }} as months
    on summary.region = months.region and summary.period = months.period and summary.unit = months.unit
left join {{ ref('rpt_region_mean') }} as means
    on summary.region = means.region and summary.unit = means.unit
group by summary.region, summary.period, summary.unit
having count(months.region) <> 1 or count(means.region) <> 1
