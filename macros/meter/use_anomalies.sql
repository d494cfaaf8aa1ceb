{#
Fails where a region's use per meter and day is out of range. A summer moves all regions at once, so a region is held
closely to the others, and only loosely to its own past. Months that are under half covered are for other tests.
#}
{% test use_anomalies(model, grain, sensitivity=1, accepted=none) %}

{%- set is_covered = 'share_covered >= 0.5 and covered_days > 0' %}
{%- set daily_use = dyetest.to_double('sum(consumption)') ~ ' / sum(covered_days)' %}
{%- set levels -%}
    (
        select regions.*, regions.daily_use / nullif(utility.daily_use, 0) as use_against_all_regions
        from (
            select region, unit, period, {{ daily_use }} as daily_use
            from {{ model }} where {{ is_covered }} group by region, unit, period
        ) as regions
        inner join (
            select unit, period, {{ daily_use }} as daily_use
            from {{ model }} where {{ is_covered }} group by unit, period
        ) as utility on regions.unit = utility.unit and regions.period = utility.period
    ) as levels
{%- endset %}

{%- set metrics = ['max(daily_use)', 'max(use_against_all_regions)'] %}

with series as (
    {{ dyetest.metric_series(levels, 'period', grain, metrics, ['region', 'unit']) }}
),

judged as (
    {{ dyetest.judge('series', grain, 0.4 * sensitivity, accepted=accepted) }}
),

anomalies as (
    select group_value, metric, step, observed, expected_low, expected_high, score, open_since
    from judged
    where
        is_anomaly
        and observed is not null
        and (metric <> 'max(daily_use)' or observed not between expected_low / 1.4 and expected_high * 1.4)
)

{{ dyetest.findings('anomalies', 'series', grain, accepted=accepted, allow_empty=true, has_incidents=true, groups='series') }}

{% endtest %}
