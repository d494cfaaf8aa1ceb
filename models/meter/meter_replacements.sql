{{ config(enabled=target.profile_name == 'dyetest' and reads_landing()) }}

{%- set names_its_key = 'not ' ~ is_absent('subscriber') ~ ' and coalesce(' ~ is_month('period') ~ ', false)' %}

with live as (
    select * from {{ ref('meter_deliveries') }}
    where status <> 'withdrawn'
),

resent as (
    select period from live
    group by period
    having count(*) > 1
),

arrived as {{ inlined() }} (
    {{ arrived_readings() }}
),

accepted as {{ inlined() }} (
    select * from arrived
    where delivery in (select live.delivery from live where live.status = 'accepted') and {{ rejected_for() }} is null
),

-- Reads of other days or of another meter stand beside each other, and so does a new meter's undated zero.
sent_again as (
    select earlier.*
    from arrived as earlier
    inner join accepted as later
        on
            earlier.subscriber = later.subscriber
            and earlier.period = later.period
            and earlier.delivery < later.delivery
            and coalesce(
                earlier.read_date = later.read_date,
                later.meter_id is null or ({{ to_number('earlier.index') }} = 0) = ({{ to_number('later.index') }} = 0),
                true
            )
            and coalesce(earlier.meter_id = later.meter_id, true)
    where
        earlier.period in (select resent.period from resent)
        and later.period in (select resent.period from resent)
),

keyless as (
    select * from arrived
    where delivery in (select live.delivery from live where live.rejected_rows > 0) and not ({{ names_its_key }})
),

-- A row that lacked half of its key is known by the other half and its index.
mended as (
    {%- for known in ['subscriber', 'period'] %}
    select keyless.*
    from keyless
    inner join accepted
        on keyless.{{ known }} = accepted.{{ known }} and keyless.index = accepted.index
    where keyless.delivery < accepted.delivery
    {{ 'union all' if not loop.last }}
    {%- endfor %}
),

replaced as (
    select * from sent_again
    union all
    select * from mended
)

select distinct
    delivery,
    {{ reading_key() }} as reading_key
from replaced
