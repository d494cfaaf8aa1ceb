{{ config(
    enabled=target.profile_name == 'dyetest' and reads_landing(),
    severity='warn',
    meta={'action': 'alert', 'dimension': 'validity', 'dataset': 'meter_readings'}
) }}

-- Names the required columns that a file lacked, for as long as its rows wait to be sent again.
with files as (
    {{ loaded_files() }}
)

select
    source_file,
    'missing column ' || missing_columns as problem
from files
where
    missing_columns is not null
    and delivery in (select readings.delivery from {{ ref('meter_readings') }} as readings where readings.is_current)
