-- It runs on DuckDB and on PostgreSQL. March 2025 has twelve orders a day.
create schema raw;

create table raw.orders as
select
    n as id,
    1 + n * 7 % 20 as customer_id,
    case when n % 5 > 0 then 'receipt ' || n end as receipt,
    timestamp '2025-03-01 01:00:00' + n * interval '2 hours' as ordered_at,
    cast(10 + n * 37 % 90 as decimal(12, 2)) as amount,
    cast(n as double precision) / 7 as weight
from generate_series(0, 359) as numbers (n);
update raw.orders set customer_id = 21 + id % 3 where id >= 354;

create table raw.order_lines as
select 2 * id + n as id, id as order_id, n as line_number, 1 + (id + n) % 4 as quantity
from raw.orders cross join generate_series(0, 1) as numbers (n);

-- Every tenth invoice gets a line two days after its header was synced.
create table raw.invoices as
select n as id, timestamp '2025-03-01 08:00:00' + n * interval '6 hours' as _synced_at, 100 + n as total
from generate_series(0, 99) as numbers (n);
create table raw.invoice_lines as
select 2 * id + n as id, id as invoice_id, 5 + id % 9 as price, _synced_at + n * interval '2 days' as _synced_at
from raw.invoices cross join generate_series(0, 1) as numbers (n)
where n = 0 or id % 10 = 0;

-- Every seventh ping is loaded two days late.
create table raw.pings as
select
    n as id,
    timestamp '2025-03-01 00:00:00' + n * interval '3 hours' as happened_at,
    timestamp '2025-03-01 00:10:00' + (n + case when n % 7 = 0 then 16 else 0 end) * interval '3 hours' as _loaded_at
from generate_series(0, 199) as numbers (n);

-- A log: a member has a row for each move.
create table raw.moves as
select n % 8 as member_id, 'city ' || n as city, timestamp '2025-03-01 09:00:00' + n * interval '1 day' as updated_at
from generate_series(0, 23) as numbers (n);

create table raw.tickets as
select n as id, 'subject ' || n as subject, timestamp '2025-03-01 09:00:00' + n * interval '8 hours' as updated_at
from generate_series(0, 59) as numbers (n);

create table raw.payments as
select n as id, cast(10 + n * 37 % 90 as decimal(12, 2)) as amount from generate_series(0, 599) as numbers (n);
