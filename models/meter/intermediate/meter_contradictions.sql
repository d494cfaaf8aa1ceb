{{ config(enabled=target.profile_name == 'dyetest' and reads_landing()) }}

-- Where one delivery has two values for a read, nothing says which is right. Mere copies are left to dedupe.
with arrived as {{ inlined() }} (
    {{ arrived_readings() }}
),

-- Most subscribers have one row a month, and only the others need sorting.
crowded as (
    select
        delivery,
        subscriber,
        period
    from arrived
    group by delivery, subscriber, period
    having count(*) > 1
),

reads as (
    select
        arrived.*,
        {{ group_label(['index', 'unit', 'region', 'multiplier', 'index_kind']) }} as read_statement
    from arrived
    inner join crowded using (delivery, subscriber, period)
    where
        {{ rejected_for() }} is null
        and {{ was_read() }}
        -- A new meter's zero stands beside its first read.
        and (arrived.meter_id is null or {{ to_number('index') }} <> 0)
),

compared as (
    select
        delivery,
        period,
        {{ reading_key() }} as reading_key,
        min(read_statement) over same_read <> max(read_statement) over same_read as is_contradicted
    from reads
    window same_read as (
        partition by
            delivery, subscriber, period, meter_id, {{ register_name() }}, read_date, read_time, read_offset,
            {{ base_unit(to_text('unit')) }}, {{ read_kind() }}
    )
)

select distinct
    delivery,
    period,
    reading_key,
    {{ row_hash(['reading_key', 'delivery']) }} as row_hash
from compared
where is_contradicted
