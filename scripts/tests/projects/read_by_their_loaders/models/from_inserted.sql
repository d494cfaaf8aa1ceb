{{ config(materialized='table') }}
select * from {{ ref('inserted') }}
