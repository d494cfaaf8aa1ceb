{# Fails when the column is not of a number type, or is gone. #}
{% test is_number_column(model, column_name) %}

{%- set found = dyetest.column_types(model).get(dyetest.unquoted(column_name) | lower, 'no such column') %}

select
    {{ dyetest.quoted(column_name) }} as column_name,
    'a number' as expected_type,
    {{ dyetest.quoted(found) }} as found_type
from (select 1 as one) as one_row
where {{ 'false' if dyetest.is_number_type(found) else 'true' }}

{% endtest %}
