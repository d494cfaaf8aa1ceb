-- From 17 March on, the north reports its amounts in cents. On the 29th it reports twice that.
select
    day,
    region,
    amount * case when region = 'south' or day < date '2026-03-17' then 1 when day = date '2026-03-29' then 200 else 100 end as amount
from {{ ref('good') }}
