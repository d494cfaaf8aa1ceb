create schema raw;
create table raw.customers as select n as id, 'Zelda Quill ' || n as name, 'Quillton ' || n % 2 as town from generate_series(1, 40) as customers (n);
create table raw.orders as
select
    n as id,
    1 + n % 37 as customer_id,
    date '2025-01-01' + cast(n % 90 as integer) as ordered_on,
    case when n % 10 = 0 then 'failed' else 'paid' end as status,
    100 + n as cents,
    n % 7 as tip
from generate_series(1, 360) as orders (n);
