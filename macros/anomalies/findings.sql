{#
The last select of every test that reads history. `found` has group_value, metric, step, observed, expected_low,
expected_high and score. `steps` is any relation of the test with the table's steps.
#}
{% macro findings(found, steps, grain, latest=none, accepted=none, allow_empty=false) %}
{%- set period = dyetest.step_label('step', grain) %}

select
    group_value,
    {{ period }} as period,
    metric,
    {{ dyetest.to_double('observed') }} as observed,
    {{ dyetest.to_double('expected_low') }} as expected_low,
    {{ dyetest.to_double('expected_high') }} as expected_high,
    {{ dyetest.to_double('score') }} as score
from {{ found }}
where
    true
    {%- if latest is not none %}
    and (step is null or step >= {{ dyetest.window_start(steps, grain, latest) }})
    {%- endif %}
    {%- for entry in accepted or [] %}
    and not coalesce({{ dyetest.is_accepted(entry, grain) }}, false)
    {%- endfor %}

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
where {{ 'false and ' if allow_empty }}not exists (select 1 from {{ steps }} where step is not null)

{% endmacro %}


{% macro is_accepted(entry, grain) -%}
    {%- if entry is not mapping or not entry.get('period') or not entry.get('reason') -%}
        {{ exceptions.raise_compiler_error('Each entry of accepted needs a period and a reason: ' ~ entry) }}
    {%- endif -%}
    {%- for key in entry -%}
        {%- do dyetest.one_of('A key of accepted', key, ['period', 'group', 'metric', 'reason']) -%}
    {%- endfor -%}
    step = {{ dyetest.to_step(dyetest.quoted(entry.period), grain) }}
    {%- if 'group' in entry %} and group_value = {{ dyetest.quoted(entry.group) }}{% endif -%}
    {%- if 'metric' in entry %} and metric = {{ dyetest.quoted(entry.metric) }}{% endif -%}
{%- endmacro %}


{#
The first step of the `latest` newest. A row dated in the future must not push the real ones out of the window, and a
gap that reaches into the window counts from its start.
#}
{% macro window_start(steps, grain, latest) -%}
    (
        select coalesce(max(case when step <= first_step then step end), min(step))
        from {{ steps }}
        cross join (
            select
                coalesce(max(case when step <= {{ dyetest.current_step(grain) }} then step end), max(step))
                - {{ dyetest.above_zero('latest', latest) }} + 1 as first_step
            from {{ steps }}
        ) as latest_steps
    )
{%- endmacro %}
