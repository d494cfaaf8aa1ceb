create schema raw;
create table raw.orders as
select i as id, 5 + i as amount, i as kilos, timestamp '2024-03-01' + to_days((i - 1) // 5) as loaded_at
from range(1, 21) t(i);
create table raw.refunds as select i as id, case when i > 1 then i end as amount from range(1, 11) t(i);
