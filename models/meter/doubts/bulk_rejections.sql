{%- set bulk = 3 %}
{%- set bulk_share = 0.05 %}

-- A meter whose only row is rejected counts as missed. One with other rows counts as read, and a new one not at all.
with accepted as (
    select
        subscriber,
        period,
        max(region) as region,
        count(*) as row_count
    from {{ ref('int_readings_deduped') }}
    -- Spares most builds the work.
    where exists (select 1 from {{ ref('stg_readings_quarantined') }})
    group by subscriber, period
),

deliveries as (
    select
        delivery,
        max(period) as last_period
    from {{ ref('meter_deliveries') }}
    where status = 'accepted' and rejected_rows < row_count
    group by delivery
),

rejected as (
    select
        lost.delivery,
        lost.check_name,
        lost.reason,
        {{ to_text('lost.subscriber') }} as subscriber,
        nullif(trim({{ to_text('lost.region') }}), '') as region,
        case when {{ is_month('lost.period') }} then lost.period else deliveries.last_period end as period
    from {{ ref('stg_readings_quarantined') }} as lost
    inner join deliveries on lost.delivery = deliveries.delivery
    where lost.check_name <> 'future_reads' and not {{ is_released('lost') }}
),

unnoticed as (
    select
        rejected.delivery,
        rejected.reason,
        rejected.period,
        coalesce(accepted.region, rejected.region) as region,
        accepted.row_count as accepted_of_subscriber,
        count(*) over (partition by rejected.subscriber, rejected.period) as of_subscriber,
        count(*) over (partition by coalesce(accepted.region, rejected.region), rejected.period) as of_region
    from rejected
    left join accepted on rejected.subscriber = accepted.subscriber and rejected.period = accepted.period
    where
        accepted.subscriber is not null
        -- A team's own test may keep whole meters out on purpose.
        or (
            rejected.check_name in ('schema', 'readable', 'uniqueness')
            and not exists (select 1 from accepted as known where known.subscriber = rejected.subscriber)
        )
),

regions as (
    select
        region,
        period,
        sum(row_count) as row_count
    from accepted
    group by region, period
)

select
    unnoticed.delivery,
    unnoticed.region,
    unnoticed.period,
    min(unnoticed.reason) as reason,
    count(*) as row_count
from unnoticed
left join regions on unnoticed.region = regions.region and unnoticed.period = regions.period
where
    (
        unnoticed.of_subscriber >= {{ bulk }}
        and unnoticed.of_subscriber > {{ bulk_share }} * unnoticed.accepted_of_subscriber
    )
    or (unnoticed.of_region >= {{ bulk }} and unnoticed.of_region > {{ bulk_share }} * coalesce(regions.row_count, 0))
group by unnoticed.delivery, unnoticed.region, unnoticed.period
