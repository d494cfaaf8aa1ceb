select * from {{ source('raw', 'audit') }}
union all
select * from {{ source('raw', 'recent_notes') }}
