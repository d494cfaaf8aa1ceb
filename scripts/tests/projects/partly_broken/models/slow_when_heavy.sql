{{ config(materialized='table') }}
with recursive steps (n) as (
    select 0
    union all
    select n + 1 from steps where n < (select max(weight) from {{ source('raw', 'events') }})
)
select max(n) as heaviest from steps
