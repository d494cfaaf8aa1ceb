select sum(amount) as revenue from {{ ref('boundary_twice') }}
