-- Twenty weeks of a shop that grows, is quiet at weekends, and opens a second store in the fourteenth.
create schema raw;
create table raw.stores as from (values (1, 'Harbour'), (2, 'Market')) as t (id, name);
create table raw.orders as
select
    cast(row_number() over (order by days.range, stores.id, rows.range) as integer) as id,
    stores.id as store_id,
    timestamp '2025-01-06 08:00' + to_days(cast(days.range as integer)) + to_minutes(rows.range) as ordered_at,
    'Guest ' || (days.range + rows.range) % 90 as guest_name,
    cast(5 + (days.range * 7 + rows.range * 13) % 40 as decimal(10, 2)) as amount
from range(140) as days, raw.stores, range(150) as rows
where
    rows.range < (90 + days.range // 4 + days.range * 5 % 9) * case when days.range % 7 < 5 then 1 else 0.5 end
    and (stores.id = 1 or days.range >= 91);
create table raw.items as select id, id as order_id from raw.orders where id % 97 <> 0;
