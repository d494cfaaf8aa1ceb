with readings as (
    select * from {{ ref('meter_readings') }}
    where {{ on_landing('is_current', 'true') }}
)

select
    readings.*,
    coalesce({{ rejected_for('check') }}, 'whole_delivery') as check_name,
    coalesce({{ rejected_for('reason') }}, 'too many rows of its delivery are rejected') as reason
from readings
{%- if reads_landing() and not var('dyetest_sandbox', false) %}
where not is_accepted
{%- else %}
-- The harness corrupts rows after the source has judged them.
where {{ rejected_for() }} is not null or not {{ on_landing('is_accepted', 'true') }}
{%- endif %}
