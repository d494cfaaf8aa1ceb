{% snapshot ticket_history %}
{{ config(unique_key='id', strategy='check', check_cols=['subject']) }}
select * from {{ source('raw', 'tickets') }}
{% endsnapshot %}
