-- The same rows after a month of accidents, each on a day of its own.
select
    day,
    case when day = date '2026-03-12' and till = '00417' then '417' else till end as till,
    region,
    case
        when day = date '2026-03-14' and till = '00401' then null
        when day = date '2026-03-15' and till = '00401' then 'n/a'
        when day = date '2026-03-16' then 'cash'
        else payment
    end as payment,
    case
        when day = date '2026-03-18' and region = 'north' then amount * 100
        when day = date '2026-03-19' and till = '00415' then 0
        else amount
    end as amount,
    case
        when day = date '2026-03-20' and till = '00402' then 12
        when day = date '2026-03-22' and till = '00403' then receipts - 101
        when day = date '2026-03-24' then receipts * 1000
        else receipts
    end as receipts
from {{ ref('good') }}
where day <> date '2026-03-27' and not (day = date '2026-03-30' and region = 'south')
