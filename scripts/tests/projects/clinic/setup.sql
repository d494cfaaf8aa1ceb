-- Every name has "zqx" in it, and every person's number has 7391 or 8246.
create schema raw;

create table raw.patients as
select
    739100000000 + n * 7 as id,
    'Zqx' || chr(97 + n % 26) || chr(97 + n // 26) || ' O''Zqxson' as full_name,
    'zqx' || n || '@zqx.example' as email,
    if(n = 7, 0.5, 824600000 + n * 13) as citizen,
    824610000 + n * 17 as paid_by,
    date '1931-01-01' + n * 3 as birth_date,
    ['zqxville', 'Zqxburg', 'zqx-on-sea'][1 + n % 3] as district
from (select cast(range as integer) as n from range(60));

create table raw.visits as
select
    'ZQX-' || n as visit_code,
    739100000000 + n % 60 * 7 as patient_id,
    date '2025-01-01' + n // 10 as visited_on,
    'Dr Zqx' || chr(97 + n % 4) as doctor,
    ['zqxitis', 'acute zqxosis', 'zqxaemia'][1 + n % 3] as diagnosis,
    ['paid', 'open', 'waived'][1 + n % 5 % 3] as status,
    cast(20 + n % 7 * 12.5 as decimal(8, 2)) as fee,
    1 + n % 4 as sessions,
    824620000 + n * 3 as card,
    cast(824630000 + n as varchar) as referral,
    'seen with zqx ' || n as remark
from (select cast(range as integer) as n from range(400));
