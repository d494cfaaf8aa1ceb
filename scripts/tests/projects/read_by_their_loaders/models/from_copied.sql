{{ config(materialized='table') }}
select *, typeof(kilos) as kilos_type, upper(name) as shouted, year(packed_at) as packed_in
from {{ ref('copied') }}
