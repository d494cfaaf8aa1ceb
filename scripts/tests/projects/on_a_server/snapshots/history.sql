{% snapshot history %}
{{ config(target_schema='marts', unique_key='id', strategy='check', check_cols=['country']) }}
select id, country, "Name" from {{ ref('customers') }}
{% endsnapshot %}
