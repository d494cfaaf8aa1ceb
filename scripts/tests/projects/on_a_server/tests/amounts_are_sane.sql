-- A negative amount makes it hang.
select id from {{ ref('orders') }}
where amount > 1000 or case when amount < 0 then cast(pg_sleep(600) as text) = '' else false end
