-- Its look-back is a date that Jinja works out.
{{ config(materialized='incremental', unique_key='id', incremental_strategy='merge') }}
select id, ordered_at from {{ source('raw', 'orders') }}
{% if is_incremental() %}
where ordered_at > '{{ run_started_at.date() - modules.datetime.timedelta(days=40) }}'
{% endif %}
