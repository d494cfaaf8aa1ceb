{% set columns = adapter.get_columns_in_relation(source('raw', 'orders')) | map(attribute='name') | list %}

select id, customer_id, amount, {{ 'weight' if 'weight' in columns else '0 as weight' }}, now() as loaded_at
from {{ source('raw', 'orders') }}
{% if is_incremental() %}where id > (select max(id) from {{ this }}){% endif %}
