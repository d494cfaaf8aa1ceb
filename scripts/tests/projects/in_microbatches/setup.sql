create schema raw;
create table raw.events as
select i as id, 5 + i as amount, timestamp '2020-01-01' + to_years(i // 6) as happened_at from range(24) t(i);
