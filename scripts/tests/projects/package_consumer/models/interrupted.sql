-- Nothing came from 20 to 29 March, and one row is dated in the future.
select * from {{ ref('good') }}
where day not between date '2026-03-20' and date '2026-03-29'
union all
select date '2099-01-01' as day, till, region, payment, amount, receipts from {{ ref('good') }}
where day = date '2026-03-01' and till = '00400'
