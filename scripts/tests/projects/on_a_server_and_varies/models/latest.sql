{{ config(materialized='table') }}
{% set readings = source('raw', 'readings') %}
select id, (select amount from {{ readings }} as one where one.id = ids.id order by one.taken_on desc limit 1) as amount
from (select distinct id from {{ readings }}) as ids
