{# Fails when the row count is further from `expected` than the share `tolerance`. #}
{% test row_count_near(model, expected, tolerance=0.05) %}

select
    count(*) as found_rows,
    {{ expected }} as expected_rows
from {{ model }}
having abs(count(*) - {{ expected }}) > {{ expected }} * {{ dyetest.share('tolerance', tolerance) }}{{ dyetest.unless_dry_run() }}

{% endtest %}
