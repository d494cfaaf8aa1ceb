{{ config(enabled=keeps_history(), materialized='ephemeral', tags=['bookkeeping']) }}

-- It is a step of served_history, and so it can't `ref` that table.
{%- set history = existing_relations(['served_history']).get('served_history') %}
{%- set record = 'figure, region, period, unit, value, share_covered, share_estimated, recorded_at, last_delivery' %}

select
    {{ record }},
    {{ to_text('null') }} as changed_by
from {{ ref('served_before_history') }}
{%- if history %}
where not exists (select 1 from {{ history }})
union all
select
    {{ record }},
    changed_by
from {{ history }}
{%- endif %}
