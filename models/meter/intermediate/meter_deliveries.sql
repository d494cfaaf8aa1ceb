{%- do waits_for(['served_before_history'] if keeps_history() else []) %}
{%- set content = contract_kinds(var('meter_contract')) | list %}
{%- set stamps = ['source_file', 'source_line'] if reads_landing() else [] %}
{#- With the vars that give a row its meaning, a change to one of them rebuilds every month. #}
{%- set meanings = to_text(quoted(local_md5(tojson([var('units'), var('read_types', {})])))) %}

with arrived as (
    {{ arrived_readings() }}
),

judged as (
    select
        delivery,
        coalesce({{ to_text('period') }}, '') as period,
        {{ to_number('index') }} as index,
        {{ rejected_for() }} is null as is_good,
        {{ row_hash(content + stamps + [meanings]) }} as row_hash
    from arrived
),

parts as (
    select
        delivery,
        period,
        count(*) as row_count,
        count(case when not is_good then 1 end) as rejected_rows,
        sum(index) as index_total,
        sum(case when is_good then row_hash else 0 end) as checksum
    from judged
    group by delivery, period
),

withdrawn as (
    {%- if rechecked() %}
    select delivery from parts
    where delivery not in ({{ rechecked().deliveries | map('int') | join(', ') }})
    {%- else %}
    select files.delivery from ({{ loaded_files() }}) as files
    where files.is_withdrawn
    {%- endif %}
),

with_status as (
    select
        *,
        case
            when delivery in (select withdrawn.delivery from withdrawn) then 'withdrawn'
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
    index_total,
    cast(sum(case when status = 'accepted' then checksum else 0 end) over (partition by period) as bigint)
        as fingerprint
from with_status
