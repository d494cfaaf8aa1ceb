{# What one build did, as plain rows. #}

{% macro read_build(results) %}
    {%- set build = {'datasets': {}, 'checks': {}, 'children': dyetest.children_by_id()} -%}
    {%- set ran = {} -%}
    {%- for result in results -%}
        {%- do ran.update({result.node.unique_id: result}) -%}
    {%- endfor -%}
    {%- for node in graph.nodes.values() if node.resource_type != 'test' and dyetest.is_dataset(node) -%}
        {%- do build.datasets.update({node.unique_id: dyetest.dataset_row(node, ran, build.children)}) -%}
    {%- endfor -%}
    {%- for test in graph.nodes.values() if test.resource_type == 'test' -%}
        {%- set node = dyetest.dataset_of(test) -%}
        {%- if node and node.unique_id not in build.datasets -%}
            {%- do build.datasets.update({node.unique_id: dyetest.dataset_row(node, ran, build.children)}) -%}
        {%- endif -%}
        {%- if node -%}
            {%- set check = dyetest.check_row(test, build.datasets[node.unique_id], ran.get(test.unique_id)) -%}
            {%- do build.datasets[node.unique_id].statuses.append(check.dbt_status) -%}
            {%- do build.checks.setdefault(check.assertion_id, check) -%}
        {%- endif -%}
    {%- endfor -%}
    {{ return(build) }}
{% endmacro %}


{% macro dataset_row(node, ran, children) %}
    {%- set meta, result = dyetest.meta_of(node), none if dyetest.rechecked() else ran.get(node.unique_id) -%}
    {{ return({
        'node': node,
        'dataset_id': node.unique_id,
        'name': [node.get('source_name'), node.name, 'v%s' % node.version if node.get('version')] | select | join('.'),
        'relation_name': node.relation_name,
        'tier': meta.tier if meta.get('tier') | string in ['1', '2'] else 3,
        'owner_team': node.config.get('group'),
        'recipient': dyetest.recipient_at(node, children) if graph.groups else none,
        'staleness_limit_minutes': meta.get('staleness_minutes') | int(none),
        'partition': meta.get('partition') if dyetest.rechecked() else none,
        'dbt_status': result.status.value if result else none,
        'statuses': [],
    }) }}
{% endmacro %}


{% macro check_row(test, dataset, result) %}
    {%- set generic, expression = test.get('test_metadata') or {}, dyetest.expression_of(test) -%}
    {%- set fraction = dyetest.sample_fraction_of(test) -%}
    {%- set hidden = test.get('dyetest_hidden_failures') if result and result.status == 'pass' else none -%}
    {%- set status = 'warn' if hidden is not none else result.status.value if result else none -%}
    {%- set passed = 'pass' if fraction == 1 else 'sample_pass' -%}
    {{ return({
        'test': test,
        'result': result,
        'assertion_id': dyetest.assertion_id(test, dataset.node),
        'name': test.name,
        'dataset_id': dataset.dataset_id,
        'type': generic.get('name', 'singular'),
        'dimension': test.config.meta.get('dimension'),
        'action': dyetest.action_of(test),
        'owner': test.config.get('group') or dataset.recipient,
        'status': 'probation' if dyetest.is_on_probation(test) else 'active',
        'assertion_version_id': dyetest.assertion_version_id(test, dataset.node),
        'expression_hash': local_md5(expression),
        'expression': expression,
        'probation_ends_at': dyetest.probation_end(test),
        'quarantine_ends_at': run_started_at.replace(tzinfo=none)
            + modules.datetime.timedelta(days=test.config.meta.get('quarantine_days') | float(30)),
        'dbt_status': status,
        'action_taken': dyetest.action_taken(test, status),
        'outcome': {'pass': passed, 'warn': 'fail', 'fail': 'fail', 'error': 'error'}.get(status),
        'failing_rows': hidden or (result.failures if result else none),
        'sample_fraction': fraction,
        'message': (result.message or '').split()[:80] | join(' ') if status == 'error' else none,
    }) }}
{% endmacro %}


{# A halting check only alerts below its thresholds, or on probation. One that is overridden still says halt. #}
{% macro action_taken(test, status) %}
    {%- set action = dyetest.action_of(test) -%}
    {%- if status not in ['warn', 'fail'] -%}
        {{ return('halt' if status == 'error' else none) }}
    {%- elif action == 'quarantine' and not dyetest.is_on_probation(test) -%}
        {{ return(action) }}
    {%- endif -%}
    {%- set can_halt = action == 'halt' or dyetest.warnings_halt() -%}
    {{ return('halt' if status == 'fail' or (can_halt and dyetest.is_overridden(test)) else 'alert') }}
{% endmacro %}


{# The build as temporary views, which the SQL of the other files reads. #}
{% macro stage_build(build) %}
    {%- set datasets, checks = build.datasets.values() | list, build.checks.values() | list -%}
    {%- set partitions, failures = dyetest.measure_datasets(datasets), [] -%}
    {%- for check in checks if check.outcome == 'fail' -%}
        {%- set found = dyetest.read_failures(check, build.datasets[check.dataset_id].partition) -%}
        {%- do check.update(found, message=dyetest.gist_of(found.failures)) -%}
        {%- do failures.extend(found.failures) -%}
    {%- endfor -%}
    {%- for check in checks if check.action_taken == 'alert' and check.test.config.meta.get('explained_by') -%}
        {%- do dyetest.leave_out_explained(check, checks) -%}
    {%- endfor -%}
    {%- do dyetest.stage('dyetest_datasets', {
        'dataset_id': 'string', 'name': 'string', 'relation_name': 'string', 'tier': 'bigint', 'owner_team': 'string',
        'recipient': 'string', 'staleness_limit_minutes': 'bigint', 'dbt_status': 'string',
        'fingerprint': 'string', 'row_count': 'bigint', 'watermark': 'string', 'deliveries': 'string',
        'landed': 'string', 'may_have_changed': 'boolean', 'is_promoted': 'boolean',
    }, datasets) -%}
    {%- do dyetest.stage('dyetest_checks', {
        'assertion_id': 'string', 'name': 'string', 'dataset_id': 'string', 'type': 'string', 'dimension': 'string',
        'action': 'string', 'owner': 'string', 'status': 'string', 'assertion_version_id': 'string',
        'expression_hash': 'string', 'expression': 'string', 'probation_ends_at': 'timestamp',
        'quarantine_ends_at': 'timestamp', 'outcome': 'string', 'failing_rows': 'bigint', 'sample_fraction': 'double',
        'action_taken': 'string', 'message': 'string',
    }, checks) -%}
    {%- do dyetest.stage('dyetest_partitions', {'dataset_id': 'string', 'partition_key': 'string'}, partitions) -%}
    {%- do dyetest.stage('dyetest_failures', {
        'assertion_id': 'string', 'period': 'string', 'partition_key': 'string', 'delivery': 'bigint',
        'delivery_rows': 'bigint', 'row_count': 'bigint', 'example': 'string',
    }, failures) -%}
{% endmacro %}
