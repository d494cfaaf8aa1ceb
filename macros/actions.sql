{# What a failed check does. `test` is its node. #}

{% macro action_of(test) %}
    {%- set is_error = test.config.severity | lower == 'error' -%}
    {%- set action = test.config.meta.get('action', 'halt' if is_error else 'alert') -%}
    {{ return(action if action in ['alert', 'quarantine', 'halt'] else 'halt' if is_error else 'alert') }}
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
            test.name ~ ' has the action quarantine, which only a check of meter_readings can have. Choose alert or halt.'
        ) }}
    {%- endif -%}
{% endmacro %}


{# The last day on which the check can only alert, as YYYY-MM-DD, or none. #}
{% macro probation_until(test) %}
    {%- set day = test.config.meta.get('probation_until') -%}
    {%- if day and not modules.re.fullmatch('[0-9]{4}-(0[1-9]|1[0-2])-[0-3][0-9]', day | string) -%}
        {{ exceptions.raise_compiler_error(
            'The probation_until of ' ~ test.name ~ " is '" ~ day ~ "'. Write it as YYYY-MM-DD."
        ) }}
    {%- endif -%}
    {{ return(day | string if day else none) }}
{% endmacro %}


{% macro is_on_probation(test) %}
    {{ return((dyetest.probation_until(test) or '') >= run_started_at.strftime('%Y-%m-%d')) }}
{% endmacro %}
