{# Fails on each group whose `metric` differs from `to_metric` in the model `to`, or that only one of the two has. #}
{% test reconciles(model, to, metric='count(*)', to_metric=none, by=none, tolerance=0) %}

with both_sides as (
    {%- for relation, aggregate in [(model, metric), (to, to_metric or metric)] %}
    {%- set columns = dyetest.printable(relation, by) %}
    {%- set figure = dyetest.blanks_as_null(relation, aggregate) %}
    select
        {{ dyetest.group_label(columns) }} as group_value,
        {{ dyetest.to_double(figure if loop.first else 'null') }} as observed,
        {{ dyetest.to_double('null' if loop.first else figure) }} as expected,
        {{ dyetest.to_double(dyetest.rounding_of(relation, figure)) }} as rounding,
        count(*) as row_count
    from {{ relation }}
    {{ 'group by ' ~ columns | join(', ') if by }}
    {{ 'union all' if loop.first }}
    {%- endfor %}
),

compared as (
    select
        group_value,
        max(observed) as observed,
        max(expected) as expected,
        -- Sums of floats differ in their last digits with the order of the rows.
        {{ dyetest.share('tolerance', tolerance) }} * abs(max(expected))
        + greatest({{ dyetest.rounding_share() }} * abs(max(expected)), max(rounding)) as room
    from both_sides
    where row_count > 0
    group by group_value
)

select
    group_value,
    {{ dyetest.quoted(metric) }} as metric,
    observed,
    expected - {{ tolerance }} * abs(expected) as expected_low,
    expected + {{ tolerance }} * abs(expected) as expected_high
from compared
where not coalesce(abs(observed - expected) <= room, false)

union all

-- Two empty tables agree, and must not pass for that.
select
    '(all)' as group_value,
    'rows' as metric,
    0 as observed,
    1 as expected_low,
    null as expected_high
from (select count(*) as group_count from compared) as counted
where group_count = 0{{ dyetest.unless_dry_run() }}

{% endtest %}
