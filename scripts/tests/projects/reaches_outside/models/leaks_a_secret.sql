{{ config(materialized='table') }}
select cast('hunter2-token' as integer) as id from {{ source('second', 'items') }}
