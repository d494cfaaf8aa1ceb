{#
The last select of every test that reads history. `found` has group_value, metric, step, observed, expected_low,
expected_high and score. `steps` is any relation of the test with the table's steps.
`first_step` is from `window_start`. With `has_incidents`, `found` has open_since too.
`groups` is a relation with every group_value that `accepted` may name.
#}
{% macro findings(
    found, steps, grain, first_step=none, accepted=none, allow_empty=false, has_incidents=false, groups=none
) %}
{%- set period = dyetest.step_label('step', grain) %}

select
    group_value,
    {{ period }} as period,
    metric,
    {{ dyetest.to_double('observed') }} as observed,
    {{ dyetest.to_double('expected_low') }} as expected_low,
    {{ dyetest.to_double('expected_high') }} as expected_high,
    {{ dyetest.to_double('score') }} as score
    {%- if has_incidents %},
    {{ dyetest.step_label('open_since', grain) }} as open_since
    {%- endif %}
from {{ found }}
{%- if first_step %}
cross join {{ first_step }} as latest
{%- endif %}
where
    true
    {%- if first_step %}
    and (step is null or step >= latest.start_step)
    {%- endif %}
    {%- for entry in dyetest.accepted_entries(accepted, has_incidents) if 'new_level_from' not in entry %}
    and not coalesce({{ dyetest.is_accepted(entry, grain) }}, false)
    {%- endfor %}

{% if groups %}
{{ dyetest.unknown_groups(accepted, groups, has_incidents) }}
{% endif %}

{% if not allow_empty %}
union all

-- Nothing is out of line in an empty table, and it must not pass for that.
select
    '(all)' as group_value,
    null as period,
    'rows with a period' as metric,
    0 as observed,
    1 as expected_low,
    null as expected_high,
    null as score
    {{- ',\n    null as open_since' if has_incidents }}
from (select count(step) as dated_rows from {{ steps }}) as counted
where dated_rows = 0{{ dyetest.unless_dry_run() }}
{% endif %}

{% endmacro %}


{#
A subquery with the `start_step` of the `latest` newest, or nothing for all. A row dated in the future must not push the
real ones out of the window, and a gap that reaches into the window counts from its start.
#}
{% macro window_start(steps, grain, latest, model, period) -%}
    {%- if latest is not none -%}
    {%- set now = dyetest.current_step(grain, model, period) -%}
    (
        select coalesce(max(case when step <= first_step then step end), min(step)) as start_step
        from {{ steps }}
        cross join (
            select
                coalesce(max(case when step <= {{ now }} then step end), max(step))
                - {{ dyetest.above_zero('latest', latest) }} + 1 as first_step
            from {{ steps }}
        ) as latest_steps
    )
    {%- endif -%}
{%- endmacro %}
