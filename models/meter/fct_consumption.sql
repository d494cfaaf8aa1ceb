with readings as (
    select
        subscriber,
        period,
        region,
        unit,
        {{ month_number('period') }} as month_number,
        {{ to_number('index') }} as index
    from {{ ref('int_readings_deduped') }}
)

-- Joined on the calendar month: after a gap, the last available reading would put two months' use into one.
select
    this_month.subscriber,
    this_month.period,
    this_month.region,
    this_month.unit,
    this_month.index - month_before.index as consumption
from readings as this_month
inner join readings as month_before
    on
        this_month.subscriber = month_before.subscriber
        and this_month.month_number = month_before.month_number + 1
