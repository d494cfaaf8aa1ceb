select count(*) as visits from {{ source('raw', 'recent_visits') }}
