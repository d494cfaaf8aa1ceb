{{ config(
    materialized='incremental', incremental_strategy='microbatch',
    event_time='happened_at', batch_size='year', begin='2020-01-01'
) }}
select * from {{ source('raw', 'events') }}
