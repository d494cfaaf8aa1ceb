{# Fails on each condition on the whole table, such as `count(*) > 0`, that is not true. #}
{% test satisfies_overall(model, conditions) %}

{%- for condition in dyetest.as_list(dyetest.required('conditions', conditions)) %}
select
    {{ dyetest.quoted(condition) }} as broken_condition,
    count(*) as row_count
from {{ model }}
having not coalesce(({{ dyetest.blanks_as_null(model, condition) }}), false){{ dyetest.unless_dry_run() }}
{{ 'union all' if not loop.last }}
{%- endfor %}

{% endtest %}
