{{ config(meta={'action': 'halt', 'dimension': 'completeness', 'dataset': 'fct_region_summary'}) }}

{%- set deliveries, arrived = ref('meter_deliveries'), ref('meter_readings') %}
{%- set screened, deduped = ref('stg_readings_screened'), ref('int_readings_deduped') %}
{%- set consumption, summary = ref('fct_consumption'), ref('fct_region_summary') %}
{%- set reads = 'select count(*) as n from %s where is_current group by subscriber, period, meter_id' % screened %}

{#- Each stage: the rows in, the rows out, and those left out for a reason. #}
{%- set stages = {
    'source': [
        'sum(row_count) from %s' % deliveries,
        'count(*) from %s' % arrived,
        "sum(row_count) from %s where status = 'withdrawn'" % deliveries,
    ],
    'screen': [
        'count(*) from %s' % arrived,
        'count(*) from %s' % screened,
        'count(*) from %s' % ref('stg_readings_quarantined'),
        'count(*) from %s where %s' % (arrived, on_landing('not is_accepted and not is_current', 'false')),
    ],
    'dedupe': [
        'count(*) from %s' % screened,
        'count(*) from %s' % deduped,
        'count(*) from %s where not is_current' % screened,
        'sum(n - 1) from (%s) as reads' % reads,
    ],
    'consumption': [
        'count(*) from %s' % deduped,
        'sum(meters) from %s' % consumption,
        'count(*) from %s' % ref('int_readings_unpaired'),
    ],
    'summary': ['count(*) from %s' % consumption, 'sum(subscribers) from %s' % summary],
} %}

with counted as (
    {%- for stage, counts in stages.items() %}
    select
        '{{ stage }}' as stage,
        coalesce((select {{ counts[0] }}), 0) as rows_in,
        coalesce((select {{ counts[1] }}), 0) as rows_out,
        {%- for count in counts[2:] %}
        coalesce((select {{ count }}), 0) +
        {%- endfor %}
        0 as rows_accounted_for
    {{ 'union all' if not loop.last }}
    {%- endfor %}
)

select * from counted
where rows_in <> rows_out + rows_accounted_for
