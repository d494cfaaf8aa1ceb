{{ config(materialized='external', location='data/exported.parquet') }}
select * from {{ source('files', 'labels') }}
