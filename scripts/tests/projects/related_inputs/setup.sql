create schema raw;
create table raw.customers (id integer primary key, email varchar not null, city varchar);
insert into raw.customers
select range, 'user' || range || '@example.com', ['Köln', 'Leeds', 'İzmir'][1 + range % 3] from range(1, 31);

create table raw.orders (
    id integer primary key, buyer integer references raw.customers (id), placed_at timestamp, status varchar, total decimal(8, 2)
);
insert into raw.orders
select range, 1 + range * 7 % 30, timestamp '2025-01-01' + to_hours(4 * range - 1), ['placed', 'shipped'][1 + range % 2], 10.5 + range % 17
from range(1, 121);

create table raw.payments as select 500 + id as id, id as order_id, total as amount from raw.orders;
