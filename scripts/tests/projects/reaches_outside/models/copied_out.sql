{{ config(materialized='table', post_hook=[
    "copy {{ this }} to '../relative.csv'",
    "copy (select * from {{ this }}) to '" ~ env_var('OUTSIDE') ~ "/absolute.csv' (header)",
    "insert into main.audit select count(*) from {{ this }}",
]) }}
select * from {{ source('raw', 'loaded') }}
