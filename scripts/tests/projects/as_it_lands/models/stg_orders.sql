{% set form = var('form', 'json') %}
select
{% if form == 'json' %}
    cast(payload ->> 'id' as integer) as order_id,
    cast(payload -> 'totals' ->> 'amount' as decimal(12, 2)) as amount,
    payload ->> '$.states[0]' as status,
    cast(payload ->> 'ordered_at' as timestamp) as ordered_at
{% elif form == 'nested' %}
    head.id as order_id,
    totals['amount'] as amount,
    states[1] as status,
    head.ordered_at as ordered_at
{% else %}
    cast(id as integer) as order_id,
    cast(amount as decimal(12, 2)) as amount,
    status,
    cast(ordered_at as timestamp) as ordered_at
{% endif %}
from {{ source('raw', form) }}
