{{ config(materialized='external', location=env_var('OUTSIDE') ~ '/external.parquet') }}
select * from {{ source('hooked', 'parts') }}
