select id, `guest name` as guest, paid from {{ source('raw', 'visits') }}
