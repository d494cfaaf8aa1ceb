{{ config(materialized='ephemeral') }}
{% set names = adapter.get_columns_in_relation(source('raw', 'events')) | map(attribute='name') | list %}
select id, kind, {{ 'weight' if 'weight' in names else 'cast(null as bigint) as weight' }} from {{ source('raw', 'events') }}
