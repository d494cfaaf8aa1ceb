create schema raw;
create table raw.orders as
select cast(n as integer) as id, date '2026-03-01' + cast(n // 20 as integer) as ordered_on, 10 + n % 7 as amount
from range(200) as numbers (n);
create table raw.stores as select 1 as id;
