-- It reads another incremental model.
{{ config(materialized='incremental') }}
select id, ordered_at, amount from {{ ref('appended') }}
{% if is_incremental() %}
where ordered_at > (select max(ordered_at) from {{ this }})
{% endif %}
