{{ config(materialized='table') }}
select *, typeof(kilos) as kilos_type from {{ ref('copied') }}
