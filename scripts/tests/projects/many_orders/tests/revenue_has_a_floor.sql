-- A floor on a total, which is red on a sample.
select sum(revenue) from {{ ref('daily_revenue') }} having sum(revenue) < 1460 * {{ var('customers', 1000) }}
