select * from {{ source('raw', 'audit') }} where rows < 10
