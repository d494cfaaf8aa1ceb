select doctor, diagnosis, status, sum(fee) as fees, count(*) as visits from {{ ref('bills') }} group by all
