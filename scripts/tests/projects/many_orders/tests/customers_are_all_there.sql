-- A fixed row count, which is red on a sample.
select count(*) from {{ ref('stg_customers') }} having count(*) <> {{ var('customers', 1000) }}
