{# Fails on each listed column that is gone, or whose type is not of the listed kind. An added column is fine. #}
{% test has_columns(model, columns) %}

{%- set types = dyetest.column_types(model) %}

with compared as (
    {%- for column, kind in dyetest.required('columns', columns).items() %}
    {%- set found = types.get(dyetest.unquoted(column) | lower) %}
    select
        {{ dyetest.quoted(column) }} as column_name,
        '{{ dyetest.one_of('The kind of ' ~ column, kind, ['any', 'boolean', 'date', 'number', 'text', 'timestamp']) }}'
            as expected_type,
        {{ dyetest.quoted(found or 'no such column') }} as found_type,
        {{ 'true' if found and kind in ['any', dyetest.type_kind(found)] else 'false' }} as agrees
    {{ 'union all' if not loop.last }}
    {%- endfor %}
)

select
    column_name,
    expected_type,
    found_type
from compared
where not agrees

{% endtest %}
