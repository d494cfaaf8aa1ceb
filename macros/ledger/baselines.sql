{# What a learning check could learn from: its series in the periods before the newest. #}
{% macro record_baselines(build) %}
    {%- set lacking -%}
        select assertion_id, standing_id from {{ dyetest.judged_checks() }} as judged
        where
            type in ('volume_anomalies', 'metric_anomalies', 'column_anomalies', 'change_anomalies')
            and outcome <> 'error'
            and standing_id not in (select baseline.verdict_id from {{ dyetest.ledger('baseline') }} as baseline)
    {%- endset -%}
    {%- set selects = [] -%}
    {%- for verdict in dyetest.fetch(lacking) -%}
        {%- set check = build.checks[verdict.assertion_id] -%}
        {%- if dyetest.is_our_test(check.test) -%}
            {%- do selects.append(dyetest.baseline_of(check, build.datasets[check.dataset_id], verdict.standing_id)) -%}
        {%- endif -%}
    {%- endfor -%}
    {%- if selects -%}
        {%- do dyetest.write_to('baseline', 'append', selects | join(' union all ')) -%}
    {%- endif -%}
{% endmacro %}


{% macro baseline_of(check, dataset, verdict_id) %}
    {%- set given = {} -%}
    {%- for name, value in check.test.test_metadata.kwargs.items() -%}
        {%- if name in ['period', 'grain', 'metrics', 'by', 'column_name'] -%}
            {%- set text = render(value) if value is string else value -%}
            {%- do given.update({name: fromyaml(text) if text is string and text.startswith('[') else text}) -%}
        {%- endif -%}
    {%- endfor -%}
    {%- set is_counter = check.type == 'change_anomalies' -%}
    {%- set column = dyetest.column_sql(dataset.relation_name, given.column_name) if is_counter -%}
    {%- set mean = 'avg(%s)' % dyetest.try_as(column, dyetest.type_double()) if is_counter -%}
    {%- set rows = dataset.relation_name -%}
    {%- if dataset.dataset_id == 'model.dyetest.meter_readings' -%}
        {%- set rows = dyetest.judged_readings(rows) -%}
    {%- endif -%}
    {%- set rows = '(select * from %s as tested where %s) as tested' % (rows, check.test.config.where or 'true') -%}
    select
        md5('{{ verdict_id }}' || metric) as baseline_id,
        '{{ verdict_id }}' as verdict_id,
        {{ dyetest.quoted('avg(%s)' % given.column_name) if is_counter else 'metric' }} as metric,
        {{ dyetest.step_label('min(case when step < last_step then step end)', given.grain) }} as trained_from,
        {{ dyetest.step_label('max(case when step < last_step then step end)', given.grain) }} as trained_to,
        count(learnt) as points,
        avg(learnt) as mean,
        stddev_samp(learnt) as stddev,
        min(learnt) as minimum,
        max(learnt) as maximum
    from (
        select
            metric,
            step,
            max(step) over () as last_step,
            case when step < max(step) over () then observed end as learnt
        from (
            {{ dyetest.metric_series(
                rows, given.period, given.grain, mean or given.get('metrics') or 'count(*)', none if mean else given.get('by')
            ) }}
        ) as series
    ) as history
    group by history.metric
{% endmacro %}
