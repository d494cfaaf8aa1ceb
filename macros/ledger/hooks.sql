{# Where dbt calls the ledger. #}

{% macro keeps_ledger() %}
    {{ return(var('dyetest_ledger', target.profile_name == 'dyetest') and not var('dyetest_sandbox', false)) }}
{% endmacro %}


{# Hooks are also rendered by commands that build nothing. #}
{% macro is_real_build() %}
    {%- set builds = flags.WHICH in ['build', 'run', 'test', 'seed', 'snapshot', 'retry', 'clone'] -%}
    {{ return(execute and builds and dyetest.keeps_ledger()) }}
{% endmacro %}


{% macro is_freshness_run() %}
    {{ return(execute and flags.WHICH == 'freshness' and dyetest.keeps_ledger()) }}
{% endmacro %}


{% macro on_run_start() %}
    {%- if dyetest.is_real_build() or dyetest.is_freshness_run() -%}
        {%- do dyetest.open_ledger() -%}
    {%- endif -%}
{% endmacro %}


{#
One transaction. Each step also only reads what the steps before it wrote, and adds nothing twice, so that an engine
without transactions is left with a ledger that the next build completes.
#}
{% macro on_run_end(results) %}
    {#- Tables that were built with --empty or --sample say nothing of the data. -#}
    {%- set is_partial = invocation_args_dict.get('empty') or invocation_args_dict.get('sample') -%}
    {%- if dyetest.is_real_build() and not is_partial -%}
        {%- set build = dyetest.read_build(results) -%}
        {%- do dyetest.begin_ledger() -%}
        {%- do dyetest.stage_build(build) -%}
        {%- do dyetest.record_datasets() if not dyetest.rechecked() -%}
        {%- do dyetest.record_assertions() -%}
        {%- do dyetest.record_versions() -%}
        {%- do dyetest.record_verdicts() -%}
        {%- do dyetest.record_baselines(build) -%}
        {%- do dyetest.record_quarantine() -%}
        {%- do dyetest.record_debt() -%}
        {%- do dyetest.record_windows() -%}
        {%- do dyetest.record_marks(build.children) -%}
        {%- do dyetest.record_states() -%}
        {%- do dyetest.record_events(dyetest.subjects_of(build, results)) if not dyetest.rechecked() -%}
        {%- do adapter.commit() -%}
        {%- do dyetest.announce(build) -%}
    {%- elif dyetest.is_freshness_run() -%}
        {%- do dyetest.begin_ledger() -%}
        {%- set no_tests = {'checks': {}, 'children': dyetest.children_by_id()} -%}
        {%- do dyetest.record_events(dyetest.subjects_of(no_tests, results)) -%}
        {%- do adapter.commit() -%}
    {%- endif -%}
{% endmacro %}


{# dbt says only how many rows failed. #}
{% macro announce(build) %}
    {%- for check in build.checks.values() if check.action_taken -%}
        {%- set is_let_through = check.action_taken == 'halt' and check.dbt_status == 'warn' -%}
        {%- do log('%s (%s, for %s)%s' % (
            check.name, 'overridden' if is_let_through else check.action_taken, check.owner or 'nobody',
            ': ' ~ check.message if check.message else ''
        ), info=true) -%}
        {%- if check.status == 'probation' and check.dbt_status == 'fail' -%}
            {%- do log('Its probation has no effect here. ' ~ dyetest.how_to_hook_tests(), info=true) -%}
        {%- endif -%}
    {%- endfor -%}
{% endmacro %}


{% macro how_to_hook_tests() -%}
    Add to dbt_project.yml: dispatch: [{macro_namespace: dbt, search_order: [{{ project_name }}, dyetest, dbt]}]
{%- endmacro %}


{# dbt's hook for the query that judges a test. A check on probation, or one that is overridden, only warns. #}
{% macro default__get_test_sql(main_sql, fail_calc, warn_if, error_if, limit) -%}
    {%- if not var('dyetest_sandbox', false) -%}
        {%- set test = graph.nodes[model.unique_id] -%}
        {%- if test.package_name == 'dyetest' -%}
            {%- do dyetest.check_action(test) -%}
        {%- endif -%}
        {%- set is_error = test.config.severity | lower == 'error' -%}
        {%- set can_halt = is_error or dyetest.warnings_halt() -%}
        {%- if can_halt and (dyetest.is_on_probation(test) or dyetest.is_overridden(test)) -%}
            {%- set warn_if = warn_if ~ (' or ' ~ fail_calc ~ ' ' ~ error_if if is_error) -%}
            {%- set error_if = 'is null and false' -%}
            {%- if dyetest.warnings_halt() -%}
                {#- Only a pass lets the build go on. The node carries the true result to the ledger. -#}
                {%- set query = dbt.default__get_test_sql(main_sql, fail_calc, warn_if, error_if, limit) -%}
                {%- set found = dyetest.fetch(query)[0] -%}
                {%- do test.update({'dyetest_hidden_failures': found.failures | int if found.should_warn else none}) -%}
                {{ return('select 0 as failures, false as should_warn, false as should_error') }}
            {%- endif -%}
        {%- endif -%}
    {%- endif -%}
    {{ dbt.default__get_test_sql(main_sql, fail_calc, warn_if, error_if, limit) }}
{%- endmacro %}
