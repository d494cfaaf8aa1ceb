-- A spreadsheet's column names, a column without values, and the hours in which Berlin's clocks go forward.
select
    moment as {{ adapter.quote('Order Date') }},
    'north' as {{ adapter.quote('group') }},
    cast(null as {{ dbt.type_string() }}) as discount
from (
    select '2026-03-29 01:30:00+01:00' as moment
    union all select '2026-03-29 03:30:00+02:00'
    union all select '2026-03-29 05:30:00+02:00'
) as hours
