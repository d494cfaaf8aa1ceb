{{ config(materialized='table') }}
{% set kinds = run_query('select distinct kind from ' ~ ref('weighted') ~ ' where kind is not null order by 1').columns[0] if execute else [] %}
select count(*) as events
{% for kind in kinds %}, count(*) filter (kind = '{{ kind }}') as "{{ kind }}_events"{% endfor %}
from {{ ref('weighted') }}
