{{ config(materialized='table') }}
select *, upper(name) as shouted from {{ ref('refreshed') }}
