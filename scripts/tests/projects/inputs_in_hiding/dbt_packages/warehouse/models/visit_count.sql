select count(*) as visits from {{ source('raw', 'visits') }}
