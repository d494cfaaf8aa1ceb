{# Fails on each row in which a field is NULL or blank. A column that is gone is absent from every row. #}
{% test has_fields(model, fields) %}

{%- set present = dyetest.column_types(model) %}

with arrived as (
    select * from {{ model }}
),

judged as (
    select
        case
            {%- for field in fields %}
                when {{ dyetest.is_absent(field) if field | lower in present else 'true' }} then '{{ field }}'
            {%- endfor %}
        end as absent_field,
        arrived.*
    from arrived
)

select * from judged
where absent_field is not null

{% endtest %}
