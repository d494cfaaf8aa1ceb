{{ config(severity='warn', store_failures=true) }}

select * from {{ source('till', 'held') }}
