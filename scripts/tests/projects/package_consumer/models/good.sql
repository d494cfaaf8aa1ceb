-- Twenty tills in two regions, each reporting daily from 1 to 30 March.
select
    date '2026-03-01' + cast(days.n as integer) as day,
    lpad(cast(400 + tills.n as {{ dbt.type_string() }}), 5, '0') as till,
    case when tills.n < 10 then 'north' else 'south' end as region,
    case when tills.n % 4 = 0 then 'cash' else 'card' end as payment,
    100 + (days.n * 7 + tills.n * 3) % 11 as amount,
    1000 + days.n * 101 + tills.n as receipts
from (values ({{ range(30) | join('), (') }})) as days (n)
cross join (values ({{ range(20) | join('), (') }})) as tills (n)
