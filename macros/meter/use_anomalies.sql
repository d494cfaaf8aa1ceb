{#
Fails where a region's use per meter and day is out of range. A summer moves all regions at once, so a region is held
closely to the others, and only loosely to its own past. Months that are under half covered are for other tests.
#}
{% test use_anomalies(model, grain, sensitivity=1, accepted=none) %}

{%- set levels -%}
    (
        select
            region,
            unit,
            period,
            consumption / covered_days as daily_use,
            consumption / covered_days / nullif(sum(consumption) over its_month / sum(covered_days) over its_month, 0)
                as use_against_all_regions
        from (
            select region, unit, period, {{ dyetest.to_double('consumption') }} as consumption, covered_days
            from {{ model }}
            where share_covered >= 0.5 and covered_days > 0
        ) as covered
        window its_month as (partition by unit, period)
    ) as levels
{%- endset %}

{%- for metric, share in {'daily_use': 0.12, 'use_against_all_regions': 0.4}.items() %}
select * from (
    {{ dyetest.test_metric_anomalies(
        levels, 'period', grain, ['avg(%s)' % metric], by=['region', 'unit'],
        sensitivity=share * sensitivity, accepted=accepted, allow_empty=true
    ) }}
) as {{ metric }}
where observed is not null
{{ 'union all' if not loop.last }}
{%- endfor %}

{% endtest %}
