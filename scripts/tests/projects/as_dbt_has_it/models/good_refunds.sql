{{ config(materialized='table') }}
select * from {{ source('raw', 'refunds') }} where id not in (select id from {{ source('audit', 'no_refund') }})
