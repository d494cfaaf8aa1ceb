-- It takes every version for the current one.
select member_id, city from {{ ref('member_history') }}
