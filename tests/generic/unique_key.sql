{# Fails on each combination of the columns that occurs more than once. #}
{% test unique_key(model, columns) %}

{%- set key = dyetest.columns_sql(model, dyetest.required('columns', columns)) | join(', ') %}

select
    {{ key }},
    count(*) as occurrences
from {{ model }}
group by {{ key }}
having count(*) > 1

{% endtest %}
