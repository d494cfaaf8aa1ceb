{# Which readings the source checks judge, and which models wait for their verdict. #}

{#
Source checks judge each key's latest delivery, so that a corrected month stops failing. A check that quarantines sees
the rejected rows too. The others see what goes on, or a row in quarantine could halt the build. None sees the few reads
that retention kept of a deleted month.
#}
{% macro judged_readings(readings, action=none) -%}
    {%- if dyetest.reads_landing() -%}
        (
            select
                *,
                {{ dyetest.base_unit(dyetest.to_text('unit')) }} as unit_family,
                {{ dyetest.read_kind() }} as read_class
            from {{ readings }}
            where
                is_current
                {%- if action != 'quarantine' %}
                and is_accepted and {{ dyetest.was_read() }} and period not in ({{ dyetest.deleted_periods() }})
                {%- endif %}
        )
    {%- else -%}
        {{ readings }}
    {%- endif -%}
{%- endmacro %}


{# dbt's hook for what a generic test reads. Through it, a team's own source checks judge the same rows as ours. #}
{% macro default__get_where_subquery(relation) -%}
    {%- if execute and model.attached_node == 'model.dyetest.meter_readings' and dyetest.reads_landing() -%}
        {#- This one reports on held reads, and not on rejected rows. -#}
        {%- set action = model.config.meta.get('action') if model.name != 'counters_together' -%}
        {%- set judged = dyetest.judged_readings(relation, action) ~ ' judged_readings' -%}
        {{ return(dbt.default__get_where_subquery(judged)) }}
    {%- endif -%}
    {{ return(dbt.default__get_where_subquery(relation)) }}
{%- endmacro %}


{#
dbt skips a model after a failed test only if all that the test reads lies above that model. This puts it there.
Only parsing needs the ref, so a unit test gives no rows for it. The harness skips no model, and leaves out all that
depends on bookkeeping such as meter_steps. So there nothing waits, or the served models would not be graded.
#}
{% macro waits_for(names) -%}
    {%- for name in names if not execute and not var('dyetest_sandbox', false) -%}
        {%- do ref(name) -%}
    {%- endfor -%}
{% endmacro %}
