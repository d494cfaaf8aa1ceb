select
    grower_id,
    {% for method in ['cash', 'bank'] %}
    sum(case when method = '{{ method }}' and amount > 0 then amount else 0 end) as {{ method }}_amount,
    {% endfor %}
    {% if target.type == 'bigquery' %}
    max(load_id) as first_load
    {% else %}
    min(load_id) as first_load
    {% endif %}
from {{ ref('payments') }}
group by 1
