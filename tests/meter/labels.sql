{{ config(severity='warn', tags=['hardened'], meta={'action': 'alert', 'dimension': 'validity'}) }}

-- Labels that split what belongs together. History can't show these when they were there from the first month.
with combinations as (
    select distinct
        readings.region,
        readings.type,
        readings.unit
    from {{ judged_readings(ref('meter_readings')) }} as readings
),

labels as (
    {% for field in ['region', 'type', 'unit'] %}
    select distinct
        '{{ field }}' as field,
        coalesce({{ to_text(field) }}, '') as label
    from combinations
    {{ 'union all' if not loop.last }}
    {% endfor %}
),

judged as (
    select
        field,
        label,
        case
            when label = '' and count(*) over (partition by field) > 1 then 'only some readings have one'
            when label <> trim(label) then 'it has stray spaces'
            when count(*) over (partition by field, lower(label)) > 1 then 'it is also written in another case'
        end as problem
    from labels
)

select * from judged
where problem is not null
