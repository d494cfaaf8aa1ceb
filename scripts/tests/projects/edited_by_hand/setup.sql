create schema raw;
create table raw.loads as
select
    n as load_id,
    n % 5 as grower_id,
    2024 + n % 2 as harvest,
    100 + 7 * n as kilos,
    ['Weighed', 'weighed', 'void'][1 + n % 3] as status,
    ['cash', 'bank'][1 + n % 2] as method,
    timestamp '2025-03-01 08:00' + to_hours(6 * n) as weighed_at
from range(60) as loads (n);
create table raw.prices as
select grower_id, harvest, 40 + grower_id + harvest % 2 as cents
from range(4) as growers (grower_id), range(2023, 2026) as harvests (harvest);
