{%- set bulk = 3 %}

-- A correction has another index. If it also differs in a column outside the contract, it may be another counter's.
with readings as {{ inlined() }} (
    select
        *,
        {{ read_moment() }} as read_moment
    from {{ ref('meter_readings') }}
    where
        is_accepted
        and {{ was_read() }}
        and period in (select replaced.period from {{ ref('meter_replacements') }} as replaced)
),

pairs as (
    select
        later.delivery,
        later.source_line,
        later.subscriber,
        later.period,
        {{ to_text('later.region') }} as region,
        earlier.delivery as earlier_delivery,
        earlier.source_line as earlier_line,
        earlier.index = later.index as is_same_index,
        {{ first_difference('earlier', 'later', 'column') }} as differing_column,
        {{ first_difference('earlier', 'later', 'values') }} as differing_values
    from readings as earlier
    inner join readings as later on {{ is_sent_again('earlier', 'later') }}
    where
        not earlier.is_current
        and later.is_current
        and {{ base_unit(to_text('earlier.unit')) }} = {{ base_unit(to_text('later.unit')) }}
        -- An estimate is meant to be replaced.
        and {{ read_kind('earlier.read_type') }} = {{ read_kind('later.read_type') }}
),

marked as (
    select
        *,
        bool_or(is_same_index) over (partition by earlier_delivery, earlier_line, subscriber, period) as still_stands
    from pairs
),

counted as (
    select
        *,
        count(differing_column) over (partition by delivery) as in_its_delivery,
        -- As when each month brings one small file for the day and one for the night.
        count(differing_column) over (partition by differing_column, differing_values) as with_these_values,
        count(source_line) over (partition by delivery, source_line, earlier_delivery) as by_its_row
    from marked
    where not still_stands
)

select
    delivery,
    region,
    period,
    min(differing_column) as differing_column,
    count(*) as row_count
from counted
where
    (
        by_its_row >= {{ bulk }}
        or (differing_column is not null and greatest(in_its_delivery, with_these_values) >= {{ bulk }})
    )
    and not {{ is_released('counted') }}
group by delivery, region, period
