select id, day from {{ ref('staged') }}
