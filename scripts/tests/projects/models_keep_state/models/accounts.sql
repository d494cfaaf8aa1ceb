{{ config(materialized='incremental', unique_key='account', incremental_strategy='delete+insert') }}
-- Takes the newest day alone, so what the days before left matters.
select * from {{ source('raw', 'updates') }}
where day = (select max(day) from {{ source('raw', 'updates') }})
