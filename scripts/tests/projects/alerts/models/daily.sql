{{ config(
    materialized='incremental', incremental_strategy='microbatch', event_time='paid_at', batch_size='day', begin='2026-03-01'
) }}

select paid_at, cast(amount as integer) as amount from {{ source('till', 'payments') }}
