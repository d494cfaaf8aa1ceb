select * from {{ source('files', 'prices') }} join {{ source('files', 'stock') }} using (id)
