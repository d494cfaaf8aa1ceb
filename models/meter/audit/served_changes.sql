{{ config(enabled=keeps_history(), materialized='ephemeral', tags=['bookkeeping']) }}

{%- set key = 'figure, region, period, unit' %}
{%- set figure = key ~ ', value, share_covered, share_estimated' %}

with ranked as (
    select
        *,
        row_number() over (partition by {{ key }} order by recorded_at desc) as recency
    from {{ ref('served_on_record') }}
),

standing as (
    select {{ figure }} from ranked
    where recency = 1
),

served as (
    {{ served_figures(ref('rpt_region_month'), ref('rpt_region_mean')) }}
),

-- A figure that is no longer served is recorded with no value.
vanished as (
    select {{ key }} from standing
    except
    select {{ key }} from served
)

select {{ figure }} from served
union all
select
    {{ key }},
    null as value,
    null as share_covered,
    null as share_estimated
from vanished
except
select {{ figure }} from standing
