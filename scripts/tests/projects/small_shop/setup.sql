create table stores as from (values (1, 'Harbour', 0.05), (2, 'Market', 0.08), (3, 'Station', 0.06)) as t (id, name, tax_rate);
create table customers as select range as id, 'Customer ' || range as name from range(1, 41);
create table orders as
select range as id, 1 + range % 40 as customer_id, 1 + range % 3 as store_id, date '2025-01-01' + cast(range // 4 as integer) as ordered_on,
    ['placed', 'shipped'][1 + range % 2] as status, cast(10 + range % 30 as decimal(10, 2)) as amount
from range(1460);
