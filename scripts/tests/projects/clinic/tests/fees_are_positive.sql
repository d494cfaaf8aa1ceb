select * from {{ ref('bills') }} where fee < 0
