{# Fails on each row in which a field is NULL or blank. A column that is gone is absent from every row. #}
{% test has_fields(model, fields) %}

with arrived as (
    select * from {{ model }}
),

judged as (
    select
        {{ dyetest.absent_field(fields, dyetest.column_types(model), model) }} as absent_field,
        arrived.*
    from arrived
)

select * from judged
where absent_field is not null

{% endtest %}
