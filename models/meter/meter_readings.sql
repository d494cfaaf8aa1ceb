{{ config(materialized='view') }}

{% set arrived = source('landing', 'meter_readings') if reads_landing() else ref('sample_readings') %}

{% if reads_landing() and 'delivery' in column_types(arrived) %}
select * from {{ arrived }}
{% else %}
select
    *,
    1 as delivery
from {{ arrived }}
{% endif %}
