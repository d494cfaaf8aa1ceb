with readings as (
    select * from {{ ref('meter_readings') }}
),

judged as (
    select
        readings.*,
        {{ rejection_reason() }} as reason
    from readings
)

select * from judged
where reason is not null
