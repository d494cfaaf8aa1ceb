{{ config(materialized='table') }}

select sum(amount) as total from {{ source('till', 'orders') }}
