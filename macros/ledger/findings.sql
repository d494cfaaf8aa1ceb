{#
What a command found, as the plain rows that events are made from. A subject is a test, a dataset, a unit test or a
source's freshness that ran. Its findings are a few of its failing rows, or its error.
#}

{% macro subjects_of(build, results) %}
    {%- set subjects = [] -%}
    {%- for check in build.checks.values() if check.outcome -%}
        {%- set has_failed = check.outcome == 'fail' -%}
        {%- do subjects.append({
            'subject_id': check.assertion_id, 'check_name': check.name, 'owner': check.owner,
            'dataset': build.datasets[check.dataset_id].name, 'action': check.action_taken,
            'shows_all': check.outcome != 'error' and not (has_failed and check.test.config.get('limit')),
            'findings': (check.findings if check.test.config.meta.get('notify', true)) if has_failed
                else [{'kind': 'error', 'message': check.message}] if check.action_taken,
        }) -%}
    {%- endfor -%}
    {%- for result in results if result.node.resource_type != 'test' and result.status not in ['skipped', 'no-op'] -%}
        {%- set id, type = result.node.unique_id, result.node.resource_type.value -%}
        {%- set node = dyetest.node_by_id(
            result.node.tested_node_unique_id or result.node.depends_on.nodes[0] if type == 'unit_test' else id
        ) -%}
        {%- if node and dyetest.is_dataset(node) -%}
            {%- set dataset = dyetest.dataset_row(node, {}, build.children) -%}
            {%- set findings = dyetest.findings_of_result(result) -%}
            {%- do subjects.append({
                'subject_id': id ~ ('/freshness' if type == 'source'), 'dataset': dataset.name, 'owner': dataset.recipient,
                'check_name': {'unit_test': result.node.name, 'source': 'source freshness'}.get(type),
                'action': 'alert' if result.status == 'warn' else 'halt',
                'shows_all': not findings or findings[0].kind != 'error', 'findings': findings,
            }) -%}
        {%- endif -%}
    {%- endfor -%}
    {{ return(subjects) }}
{% endmacro %}


{# One cause trips several tests. One that names another in `explained_by` is silent about its months, and the next. #}
{% macro leave_out_explained(check, checks) %}
    {%- set names, months = dyetest.as_list(check.test.config.meta.explained_by), {} -%}
    {%- for other in checks if other.name in names and other.outcome == 'fail' -%}
        {%- for period in other.failures | map(attribute='period') | select('string') -%}
            {%- set year, month = period[:4] | int, period[5:7] | int -%}
            {%- set next = '%04d-%02d' % (year + month // 12, month % 12 + 1) -%}
            {%- do months.update({period: other.name, next: other.name}) -%}
        {%- endfor -%}
    {%- endfor -%}
    {%- set unexplained = check.findings | rejectattr('period', 'in', months) | list -%}
    {%- if not unexplained -%}
        {%- do check.update({'message': 'Explained by %s: %s' % (months[check.findings[0].period], check.message)}) -%}
    {%- endif -%}
    {%- do check.update({'findings': unexplained}) -%}
{% endmacro %}


{% macro findings_of_result(result) %}
    {%- set findings = [] -%}
    {%- if result.status == 'partial success' -%}
        {%- set failed = result.batch_results.failed -%}
        {%- set message = '%d of %d batches failed. `dbt retry` runs them again.' % (
            failed | length, failed | length + result.batch_results.successful | length
        ) -%}
        {%- for start, end in failed[:3] -%}
            {%- do findings.append({
                'kind': 'error', 'message': message, 'row_count': failed | length,
                'example': 'the batch from ' ~ start.strftime('%Y-%m-%d %H:%M'),
            }) -%}
        {%- endfor -%}
    {%- elif result.max_loaded_at is defined and result.status != 'pass' -%}
        {%- set rule = result.node.freshness[result.status.value ~ '_after'] -%}
        {%- do findings.append({
            'kind': 'failure', 'metric': 'age in hours', 'observed': (result.age / 3600) | round(1), 'expected_low': 0,
            'expected_high': rule.count * {'minute': 1, 'hour': 60, 'day': 1440}[rule.period.value] / 60,
            'message': 'It was last loaded at ' ~ result.max_loaded_at.isoformat(' ', 'minutes') ~ '.'
                if result.max_loaded_at.year > 1 else 'It has no rows with a load time.',
        }) -%}
    {%- elif result.status not in ['pass', 'success'] -%}
        {%- set kind = 'failure' if result.status == 'fail' else 'error' -%}
        {%- do findings.append({'kind': kind, 'message': result.message}) -%}
    {%- endif -%}
    {{ return(findings) }}
{% endmacro %}


{% macro stage_findings(subjects) %}
    {%- set rows, colour = [], modules.re.compile('\x1b\\[[0-9;]*m') -%}
    {%- for subject in subjects -%}
        {%- for finding in subject.findings or [] -%}
            {%- set id = local_md5(tojson([subject.subject_id, finding.kind == 'error', finding.get('cause')])) -%}
            {%- set row = dict(finding, subject_id=subject.subject_id, cause_id=id, ordinal=rows | length) -%}
            {%- for text in ['message', 'example'] if row.get(text) -%}
                {%- do row.update({text: (colour.sub('', row[text]).split() | join(' '))[:600]}) -%}
            {%- endfor -%}
            {%- set anomaly_id = local_md5(tojson([id, row.get('series'), row.get('period')])) -%}
            {%- do rows.append(dict(row, anomaly_id=anomaly_id)) -%}
        {%- endfor -%}
    {%- endfor -%}
    {%- do dyetest.stage('dyetest_subjects', {
        'subject_id': 'string', 'check_name': 'string', 'dataset': 'string', 'owner': 'string', 'action': 'string',
        'shows_all': 'boolean',
    }, subjects) -%}
    {%- do dyetest.stage('dyetest_findings', {
        'ordinal': 'bigint', 'subject_id': 'string', 'cause_id': 'string', 'cause': 'string', 'kind': 'string',
        'row_count': 'bigint', 'message': 'string', 'example': 'string', 'period': 'string', 'group_value': 'string',
        'metric': 'string', 'observed': 'double', 'expected_low': 'double', 'expected_high': 'double', 'score': 'double',
        'anomaly_id': 'string', 'series': 'string', 'step': 'bigint',
    }, rows) -%}
{% endmacro %}
