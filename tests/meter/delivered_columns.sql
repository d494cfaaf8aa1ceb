{{ config(
    enabled=target.profile_name == 'dyetest' and reads_landing(),
    severity='warn',
    meta={'action': 'quarantine', 'dimension': 'validity', 'dataset': 'meter_readings'}
) }}

-- Names the required columns that a file lacked, for as long as its rows wait to be sent again.
with files as (
    {{ loaded_files() }}
)

select distinct
    readings.period,
    files.source_file || ' has no column ' || files.missing_columns as problem
from files
inner join {{ ref('meter_readings') }} as readings on files.delivery = readings.delivery
where files.missing_columns is not null and readings.is_current
