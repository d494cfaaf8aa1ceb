create schema raw;
create table raw.readings as
select id, date '2025-01-01' as taken_on, cast(10 + id % 90 as numeric(10, 2)) as amount, 'n' || id as remark
from generate_series(1, 600) as id
union all select 600, '2025-01-01', 71, 'n600';  -- A tie: the same reading twice, with two amounts.

create table raw.tickets as select id, 5 + id % 4 as price, 'n' || id as remark from generate_series(1, 400) as id;
create table raw.visits as
select id, timestamp '2025-01-01' + id * interval '1 second' as came_at, ' door ' as gate
from generate_series(1, 50) as id;
