select * from {{ ref('packed') }}
where units_per_box > 9
