-- Twenty tills in two regions, each reporting daily from 1 to 30 March.
select
    cast({{ dbt.dateadd('day', 'days.n', "date '2026-03-01'") }} as date) as day,
    lpad(cast(400 + tills.n as {{ dbt.type_string() }}), 5, '0') as till,
    case when tills.n < 10 then 'north' else 'south' end as region,
    case when mod(tills.n, 4) = 0 then 'cash' else 'card' end as payment,
    100 + mod(days.n * 7 + tills.n * 3, 11) as amount,
    1000 + days.n * 101 + tills.n as receipts
from (select {{ range(30) | join(' as n union all select ') }} as n) as days
cross join (select {{ range(20) | join(' as n union all select ') }} as n) as tills
