{# What a failed check does. `test` is its node. #}

{% macro action_of(test) %}
    {%- set is_error = test.config.severity | lower == 'error' -%}
    {%- set action = test.config.meta.get('action', 'halt' if is_error else 'alert') -%}
    {{ return(action if action in ['alert', 'quarantine', 'halt'] else 'halt' if is_error else 'alert') }}
{% endmacro %}


{# Whether `warn_error` or `warn_error_options` makes dbt fail a test that would only warn. #}
{% macro warnings_halt() %}
    {{ return(flags.WARN_ERROR or (flags.WARN_ERROR_OPTIONS and flags.WARN_ERROR_OPTIONS.includes('LogTestResult'))) }}
{% endmacro %}


{# dbt goes by severity, and people by the action. A check whose two disagree must not run. #}
{% macro check_action(test) %}
    {%- set action = test.config.meta.get('action', dyetest.action_of(test)) -%}
    {%- do dyetest.one_of('The action of ' ~ test.name, action, ['alert', 'quarantine', 'halt']) -%}
    {%- set needed = {'alert': 'warn', 'halt': 'error'}.get(action) -%}
    {%- if needed and needed != test.config.severity | lower -%}
        {{ exceptions.raise_compiler_error(
            test.name ~ ' has the action ' ~ action ~ ', which needs `severity: ' ~ needed ~ '` in its config.'
        ) }}
    {%- endif -%}
    {%- set is_of_the_source = test.get('attached_node') == 'model.dyetest.meter_readings' -%}
    {%- if action == 'quarantine' and not is_of_the_source and 'dataset' not in test.config.meta -%}
        {{ exceptions.raise_compiler_error(
            test.name ~ ' has the action quarantine, which only a test on meter_readings can have. Choose alert or halt.'
        ) }}
    {%- endif -%}
{% endmacro %}


{# Until when the check can only alert, counted from when the ledger first saw it in this form. Or none. #}
{% macro probation_end(test) %}
    {%- set days = test.config.meta.get('probation_days') -%}
    {%- set dataset = dyetest.dataset_of(test) if days and dyetest.keeps_ledger() -%}
    {%- if not dataset -%}
        {{ return(none) }}
    {%- endif -%}
    {%- set table, published = dyetest.ledger_table('assertion_version'), [] -%}
    {%- if adapter.get_relation(table.database, table.schema, table.identifier) -%}
        {%- set published = dyetest.fetch('select published_at from %s where assertion_version_id = %s' % (
            table.relation_name, dyetest.quoted(dyetest.assertion_version_id(test, dataset))
        )) | map(attribute='published_at') | list -%}
    {%- endif -%}
    {%- set length = modules.datetime.timedelta(days=dyetest.above_zero('probation_days', days)) -%}
    {{ return((published + [run_started_at])[0].replace(tzinfo=none) + length) }}
{% endmacro %}


{% macro is_on_probation(test) %}
    {%- set end = dyetest.probation_end(test) -%}
    {{ return(end is not none and end > run_started_at.replace(tzinfo=none)) }}
{% endmacro %}
