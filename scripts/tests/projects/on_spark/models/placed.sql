{{ config(materialized='table', location_root='elsewhere') }}

select 1 as one
