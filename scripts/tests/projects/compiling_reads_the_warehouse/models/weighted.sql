select * from {{ ref('tolerant') }}
