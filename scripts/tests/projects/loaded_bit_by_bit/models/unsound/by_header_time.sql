-- A line that is synced after its header is never chosen.
{{ config(materialized='incremental', unique_key='id', incremental_strategy='merge') }}
select lines.id, lines.price, invoices._synced_at as header_synced_at
from {{ source('raw', 'invoice_lines') }} as lines
inner join {{ source('raw', 'invoices') }} as invoices on lines.invoice_id = invoices.id
{% if is_incremental() %}
where invoices._synced_at > (select max(header_synced_at) from {{ this }})
{% endif %}
