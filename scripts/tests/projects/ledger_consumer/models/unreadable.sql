select * from {{ ref('revenue') }}
where cast('x' || total as integer) > 0
