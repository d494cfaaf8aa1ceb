-- Each day, a few accounts report a new balance.
create table updates as
select cast(40 + range % 5 as varchar) as account, date '2025-01-01' + cast(range // 5 as integer) as day, 100 + range as balance
from range(20);
