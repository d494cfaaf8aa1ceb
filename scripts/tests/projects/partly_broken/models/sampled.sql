{{ config(materialized='table') }}
select uuid() as anything from {{ source('raw', 'events') }}, range(1000) where random() < 0.5 and hash(day) is not null
