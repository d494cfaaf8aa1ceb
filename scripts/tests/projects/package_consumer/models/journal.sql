-- Each sale as two debits and a credit, which cancel out in `exact`, and all but the last digits in `amount`.
select
    good.day,
    good.region,
    cast(good.amount * parts.part as decimal(12, 2)) as exact,
    {{ dyetest.to_double('good.amount * parts.part') }} as amount
from (select * from {{ ref('good') }}) as good
cross join (select 0.1 as part union all select 0.2 union all select -0.3) as parts
