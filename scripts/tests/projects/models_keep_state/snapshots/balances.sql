{% snapshot balances %}
{{ config(unique_key='account', strategy='check', check_cols=['balance'], target_schema='snapshots') }}
select account, sum(balance) as balance from {{ source('raw', 'updates') }} group by account
{% endsnapshot %}
