{# Fails on each combination of the columns that only one of the model and `expected` has. #}
{% test same_groups(model, columns, expected) %}

{%- set group = dyetest.columns_sql(model, dyetest.required('columns', columns)) | join(', ') %}

with both_sides as (
    select distinct
        {{ group }},
        'unexpected' as problem
    from {{ model }}
    union all
    select distinct
        {{ dyetest.columns_sql(expected, columns) | join(', ') }},
        'missing' as problem
    from {{ expected }}
)

select
    {{ group }},
    min(problem) as problem
from both_sides
group by {{ group }}
having count(*) = 1{{ dyetest.unless_dry_run() }}

{% endtest %}
