{% snapshot member_history %}
{{ config(unique_key='member_id', strategy='timestamp', updated_at='updated_at') }}
select * from {{ source('raw', 'moves') }} as moves
where updated_at = (select max(updated_at) from {{ source('raw', 'moves') }} as own where own.member_id = moves.member_id)
{% endsnapshot %}
