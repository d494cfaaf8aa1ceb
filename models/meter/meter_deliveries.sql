{%- set content = contract_kinds(var('meter_contract')) | list %}
{%- set stamps = ['source_file', 'source_line'] if reads_landing() else [] %}

with arrived as (
    {{ arrived_readings() }}
),

files as (
    {{ loaded_files() }}
),

judged as (
    select
        delivery,
        coalesce({{ to_text('period') }}, '') as period,
        {{ rejected_for() }} is null as is_good,
        {{ row_hash(content + stamps) }} as row_hash
    from arrived
),

parts as (
    select
        delivery,
        period,
        count(*) as row_count,
        count(case when not is_good then 1 end) as rejected_rows,
        sum(case when is_good then row_hash else 0 end) as checksum
    from judged
    group by delivery, period
),

with_status as (
    select
        *,
        case
            when delivery in (select files.delivery from files where files.is_withdrawn) then 'withdrawn'
            when
                {{ on_landing('true', 'false') }}
                and sum(rejected_rows) over whole
                > {{ share('quarantine_share', var('quarantine_share')) }} * sum(row_count) over whole
                then 'quarantined'
            else 'accepted'
        end as status
    from parts
    window whole as (partition by delivery)
)

select
    delivery,
    period,
    status,
    row_count,
    rejected_rows,
    cast(sum(case when status = 'accepted' then checksum else 0 end) over (partition by period) as bigint)
        as fingerprint
from with_status
