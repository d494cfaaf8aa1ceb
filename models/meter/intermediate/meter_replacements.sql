{{ config(enabled=target.profile_name == 'dyetest' and reads_landing()) }}

with live as (
    select * from {{ ref('meter_deliveries') }}
    where status <> 'withdrawn'
),

-- Only a period that came twice, or a delivery with rejected rows, can have a row that is replaced.
candidates as (
    select
        delivery as candidate_delivery,
        period as candidate_period
    from live
    where
        rejected_rows > 0
        or period in (select resent.period from live as resent group by resent.period having count(*) > 1)
),

later_parts as (
    select
        delivery as part_delivery,
        sum(rejected_rows) as part_rejected_rows
    from live
    where status = 'accepted' and delivery > (select min(candidates.candidate_delivery) from candidates)
    group by delivery
),

arrived as {{ inlined() }} (
    {{ arrived_readings() }}
),

earlier as {{ inlined() }} (
    select
        arrived.*,
        {{ read_moment() }} as read_moment,
        {{ rejected_for() }} is null as is_good
    from arrived
    inner join candidates
        on
            arrived.delivery = candidates.candidate_delivery
            and coalesce(arrived.period, '') = candidates.candidate_period
),

later as {{ inlined() }} (
    select
        arrived.*,
        {{ read_moment() }} as read_moment
    from arrived
    inner join later_parts on arrived.delivery = later_parts.part_delivery
    -- The CASE keeps the rule from being applied before the join, to every row.
    where case when later_parts.part_rejected_rows = 0 then true else {{ rejected_for() }} is null end
),

sent_again as (
    select earlier.*
    from earlier
    inner join later on {{ is_sent_again('earlier', 'later') }}
    -- An accepted read is not replaced by a weaker kind. Any row of its key replaces a rejected one.
    where
        not earlier.is_good
        or (
            {{ base_unit(to_text('earlier.unit')) }} = {{ base_unit(to_text('later.unit')) }}
            and {{ read_kind('later.read_type') }} in ('actual', {{ read_kind('earlier.read_type') }})
        )
),

keyless as (
    select * from earlier
    where {{ is_absent('subscriber') }} or not coalesce({{ is_month('period') }}, false)
),

-- A row that lacked half of its key is known by the other half and its index.
mended as (
    {%- for known in ['subscriber', 'period'] %}
    select keyless.*
    from keyless
    inner join later on keyless.{{ known }} = later.{{ known }} and keyless.index = later.index
    where keyless.delivery < later.delivery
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
    period,
    {{ reading_key() }} as reading_key,
    {{ row_hash(['delivery', reading_key()]) }} as row_hash
from replaced
