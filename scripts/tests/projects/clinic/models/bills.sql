select
    visits.visit_code,
    visits.visited_on,
    visits.doctor,
    visits.diagnosis,
    visits.status,
    visits.status = 'paid' as is_paid,
    visits.fee,
    visits.sessions,
    visits.card,
    cast(visits.referral as integer) as referral,
    patients.id as patient_id,
    patients.full_name,
    patients.email,
    patients.citizen,
    patients.birth_date,
    patients.district
from {{ source('raw', 'visits') }} as visits
left join {{ source('raw', 'patients') }} as patients on visits.patient_id = patients.id
