-- The same orders, as four loaders deliver them.
create schema raw;
create table raw.typed as
select
    n as id,
    cast(10.25 + (n * 37) % 90 as decimal(12, 2)) as amount,
    ['placed', 'paid', 'shipped'][1 + n % 3] as status,
    timestamp '2025-03-01' + to_minutes(72 * n) as ordered_at
from range(400) as t (n);

create table raw.text as select cast(columns(*) as varchar) from raw.typed;

create table raw.json as
select cast(json_object('id', id, 'totals', json_object('amount', amount), 'states', [status], 'ordered_at', ordered_at) as varchar) as payload
from raw.typed;

create table raw.nested as
select {'id': id, 'ordered_at': ordered_at} as head, map {'amount': amount} as totals, [status] as states
from raw.typed;
