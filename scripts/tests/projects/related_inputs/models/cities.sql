select distinct city from {{ ref('customers') }}
