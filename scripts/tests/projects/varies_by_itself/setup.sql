create table readings as
select range as id, timestamp '2025-01-01' + to_minutes(30 * range) as taken_at, cast(10 + range % 90 as decimal(10, 2)) as amount,
    'site ' || range % 7 as site, 'n' || range as remark
from range(1, 601);
-- A tie: the same reading twice, with two amounts and sites.
insert into readings select id, taken_at, amount + 1, 'site 9', remark from readings where id = 7;

create table tickets as select range as id, 5 + range % 4 as price, 'n' || range as remark from range(400);
create table visits as select range as id, timestamp '2025-01-01' + to_seconds(range) as came_at, ' door ' as gate from range(50);
