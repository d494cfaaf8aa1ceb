{{ config(enabled=keeps_history(), materialized='incremental', full_refresh=false, tags=['bookkeeping']) }}

-- The figures that were already served when the history began, as after an upgrade. It is filled once, before the
-- stages replace them: meter_deliveries waits for it, and so it can't `ref` what it reads.
{%- set names = ['rpt_region_month', 'rpt_region_mean', 'meter_deliveries', 'stg_readings_screened'] %}
{%- set old = {} if is_incremental() else existing_relations(names) %}
{%- if old %}

with figures as (
    {{ served_figures(old.rpt_region_month, old.rpt_region_mean) }}
)

select
    figures.*,
    {{ served_since() }} as recorded_at,
    cast((select max(parts.delivery) from {{ old.meter_deliveries }} as parts) as bigint) as last_delivery
from figures
-- The sample has no fingerprints, and its figures were never this team's.
where exists (select 1 from {{ old.stg_readings_screened }} as screened where screened.fingerprint is not null)

{%- else %}

select
    {%- for name in ['figure', 'region', 'period', 'unit'] %}
    {{ to_text('null') }} as {{ name }},
    {%- endfor %}
    cast(null as decimal(28, 4)) as value,
    cast(null as decimal(5, 4)) as share_covered,
    cast(null as decimal(5, 4)) as share_estimated,
    cast(null as timestamp) as recorded_at,
    cast(null as bigint) as last_delivery
where false

{%- endif %}
