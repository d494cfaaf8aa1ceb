{#- In words, and in the OBIS codes that meters show. #}
{%- set export_names = 'export|feed.?in|(^|[^0-9])2[.]8[.][0-9]' %}
{%- set total_names = 'total|^sum$|(^|[^0-9])1[.]8[.]0' %}

-- Registers are added up. That is wrong for one that counts export upwards, and for one that is the sum of the others.
with reads as (
    select
        *,
        min(register) over its_meter <> max(register) over its_meter as has_others
    from {{ ref('int_readings_deduped') }}
    where register is not null
    window its_meter as (partition by subscriber, meter_id, base_unit, period)
)

select
    delivery,
    region,
    period,
    min(register) as register
from reads
where
    (
        ({{ matches('register', export_names) }} and base_index > 0)
        or ({{ matches('register', total_names) }} and has_others)
    )
    and not {{ is_released('reads') }}
group by delivery, region, period
