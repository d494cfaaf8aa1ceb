{{ config(materialized='view') }}

{% if reads_landing() %}

with parts as (
    select
        delivery as part_delivery,
        period as part_period,
        status as part_status,
        rejected_rows as part_rejected_rows,
        fingerprint,
        delivery in (select replaced.delivery from {{ ref('meter_replacements') }} as replaced) as part_is_resent,
        delivery in (select twice.delivery from {{ ref('meter_contradictions') }} as twice) as part_is_contradicted
    from ({{ delivered_parts() }}) as delivered
    where status <> 'withdrawn'
),

replacements as (
    select
        delivery as replaced_delivery,
        reading_key as replaced_key
    from {{ ref('meter_replacements') }}
),

contradictions as (
    select
        delivery as contradicted_delivery,
        reading_key as contradicted_key
    from {{ ref('meter_contradictions') }}
),

arrived as (
    {{ arrived_readings() }}
)

-- Most deliveries have no rejected and no replaced row. Each CASE spares them the work.
select
    arrived.*,
    parts.fingerprint,
    case
        when contradictions.contradicted_key is not null then false
        when parts.part_rejected_rows = 0 then parts.part_status = 'accepted'
        else parts.part_status = 'accepted' and {{ rejected_for() }} is null
    end as is_accepted,
    replacements.replaced_key is null as is_current,
    contradictions.contradicted_key is not null as is_contradicted
from arrived
inner join parts on arrived.delivery = parts.part_delivery and coalesce(arrived.period, '') = parts.part_period
left join replacements
    on
        arrived.delivery = replacements.replaced_delivery
        and case when parts.part_is_resent then {{ reading_key() }} end = replacements.replaced_key
left join contradictions
    on
        arrived.delivery = contradictions.contradicted_delivery
        and case when parts.part_is_contradicted then {{ reading_key() }} end = contradictions.contradicted_key

{% else %}

{% do waits_for(['approved_summary', 'expected_partitions', 'meter_deliveries']) %}
{{ arrived_readings() }}

{% endif %}
