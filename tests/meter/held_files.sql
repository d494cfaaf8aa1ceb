{{ config(
    enabled=target.profile_name == 'dyetest' and holds_reads(),
    severity='warn',
    tags=['hardened'],
    meta={'action': 'quarantine', 'dimension': 'consistency', 'dataset': 'int_readings_deduped'}
) }}

-- One row for each read that is held with its file. A delivery is one event, whatever its regions and months.
select
    period,
    region as group_value,
    concat_ws(', ', source_file, 'subscriber ' || subscriber) || ': ' || held_because as problem,
    delivery,
    source_line
from {{ ref('int_reads_held') }}
where held_by = 'held_files'
