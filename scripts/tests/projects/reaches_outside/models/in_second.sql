{{ config(materialized='table', database='second') }}
select * from {{ source('second', 'items') }}
