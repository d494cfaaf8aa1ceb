{{ config(materialized='table') }}
select * from {{ source('raw', 'orders') }}
where id not in (select id from main_dbt_test__audit.no_amount)
    and id not in (select unique_field from main_dbt_test__audit.repeated)
