{{ config(materialized='table') }}
select id, try_cast(qty as integer) as qty from {{ source('files', 'long') }}
