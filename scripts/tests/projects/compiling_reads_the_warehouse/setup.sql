create table events as
select range as id, date '2025-01-01' + cast(range // 10 as integer) as day, ['click', 'view'][1 + range % 2] as kind, 1 + range % 7 as weight
from range(60);
