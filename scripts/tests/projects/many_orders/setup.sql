-- Runs on DuckDB and on PostgreSQL. The benchmarks put a larger number of customers into `size`.
create schema raw;
create table raw.size as select 1000 as customers;

create table raw.stores as
select n as id, 'Store ' || n as name from generate_series(1, 8) as series (n);

create table raw.products as
select n as id, 'Product ' || n as name, cast(2 + n * 0.75 as decimal(10, 2)) as price
from generate_series(1, 40) as series (n);

create table raw.customers as
select
    n as id,
    'customer' || n || '@example.com' as email,
    case when n = 777 then 'IS' when n % 3 = 0 then 'DE' else 'TR' end as country
from generate_series(1, (select customers from raw.size)) as series (n);

-- Order 1 is the only one of store 8, and the only one of the first day.
create table raw.orders as
select
    n as id,
    case when n = 1 then 613 else 1 + n * 7919 % customers end as customer_id,
    case when n = 1 then 8 else 1 + n * 31 % 7 end as store_id,
    timestamp '2025-01-01 08:00:00'
    + cast(case when n = 1 then 0 else 1 + floor((n - 1) * 3.0 / customers) end as integer) * interval '1 day'
    + n * 613 % 36000 * interval '1 second' as ordered_at,
    case when n % 47 = 0 then 'returned' when n % 11 = 0 then 'placed' else 'delivered' end as status,
    cast(5 + n * 7717 % 9001 / 100.0 as decimal(10, 2)) as amount
from raw.size, generate_series(1, cast(30 * customers as bigint)) as series (n);

create table raw.items as
select n as id, 1 + cast(floor((n - 1) * 0.6) as bigint) as order_id, 1 + n * 13 % 40 as product_id, 1 + n * 17 % 4 as quantity
from generate_series(1, (select cast(50 * customers as bigint) from raw.size)) as series (n);
