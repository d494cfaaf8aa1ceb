{#
Some meters are always missed, stand still or change hands. This runs the package's `test`, which fails on single
meters, and fails where a region or the whole utility has more of them in a month than usual. The var `tolerated_share`
of the meters always counts as usual. Where that is 0, each single meter fails.
#}
{% test more_than_usual(model, test, period, grain, by, accepted=none) %}

{%- set tolerated = dyetest.share('tolerated_share', var('tolerated_share', 0.03 if dyetest.reads_landing() else 0)) %}
{%- set given = dict(kwargs, model=model, period=period, grain=grain, by=by, accepted=accepted) %}
{%- set words = {
    'change_anomalies': 'meters that fell, leapt or stood still',
    'no_gaps': 'meters without a read',
    'stays_the_same': 'meters whose details changed',
} %}
{%- set what = words[dyetest.one_of('test', test, words | list)] %}
{#- dbt lets a test call only the macros that it names outright. #}
{%- set single = dyetest.test_change_anomalies(**given) if test == 'change_anomalies'
    else dyetest.test_no_gaps(**given) if test == 'no_gaps'
    else dyetest.test_stays_the_same(**given) %}

{%- if not tolerated %}
{{ single }}
{%- else %}

with single as (
    {{ single }}
),

-- Each meter counts for its region, and for the utility.
readings as (
    select
        {{ dyetest.group_label(by) }} as meter,
        {{ dyetest.group_label('region') }} as region,
        {{ dyetest.to_step(period, grain) }} as step
    from {{ model }}
),

found as (
    select
        meters.region,
        {{ dyetest.to_step('single.period', grain) }} as step,
        count(distinct single.group_value) as meters
    from single
    inner join (select meter, max(region) as region from readings group by meter) as meters on single.group_value = meters.meter
    group by 1, 2
),

sizes as (
    select region, step, count(*) as meters from readings where step is not null group by region, step
),

-- The first month has nothing before it to differ from.
regional as (
    select regions.region, regions.size, steps.step, coalesce(found.meters, 0) as meters
    from (select region, max(meters) as size, min(step) as first_step from sizes group by region) as regions
    inner join (select step from sizes union select step from found) as steps on regions.first_step < steps.step
    left join found on regions.region = found.region and steps.step = found.step
),

counted as (
    select region as group_value, step, size, meters from regional
    union all
    select '(all)' as group_value, step, sum(size) as size, sum(meters) as meters from regional group by step
),

-- Usual is the median of the year before. A first month is measured by the later ones.
compared as (
    select
        this_month.group_value,
        this_month.step,
        this_month.size,
        this_month.meters,
        count(other.step) as other_months,
        percentile_cont(0.5) within group (order by {{ dyetest.to_double('other.meters') }}) as usual
    from (select *, min(step) over (partition by group_value) as first_step from counted) as this_month
    left join counted as other
        on
            this_month.group_value = other.group_value
            and case when this_month.step = this_month.first_step then -1 else 1 end
            * (this_month.step - other.step) between 1 and 12
    group by this_month.group_value, this_month.step, this_month.size, this_month.meters
),

expected as (
    select
        *,
        greatest(coalesce(usual, 0.1 * size), {{ tolerated }} * size) as expected
    from compared
),

-- Four times what a count moves by chance, which is more where few months tell what is usual.
unusual as (
    select
        group_value,
        '{{ what }}' as metric,
        step,
        meters as observed,
        0 as expected_low,
        floor(expected + 4 * sqrt(expected * (1 + 1.0 / greatest(other_months, 1))) + 1) as expected_high,
        (meters - expected) / sqrt(expected) as score
    from expected
),

too_many as (
    select * from unusual
    where observed > expected_high and (
        -- Where a region stands out, it says more than the whole utility.
        group_value <> '(all)'
        or step not in (select step from unusual where observed > expected_high and group_value <> '(all)')
    )
)

select * from ({{ dyetest.findings('too_many', 'sizes', grain, accepted=accepted, allow_empty=true) }}) as regions
union all
-- An empty table, rows without a period, or an accepted group that is neither a meter nor a region.
select * from single
where period is null and group_value not in (select sizes.region from sizes where sizes.region <> '(all)')

{%- endif %}
{% endtest %}
