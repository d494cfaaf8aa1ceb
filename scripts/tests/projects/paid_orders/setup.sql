create table orders as select range as id, date '2025-01-01' + cast(range // 4 as integer) as ordered_on from range(360);
create table payments as select range as id, range as order_id, 10 + range % 30 as amount from range(360);
create table refunds as select range as id, range * 3 as order_id, 1 + range % 7 as amount from range(100);
