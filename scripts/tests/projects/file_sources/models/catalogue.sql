select *, id + 1 as position from {{ source('files', 'stock') }} left join {{ source('files', 'prices') }} using (id)
