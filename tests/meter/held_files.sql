{{ config(
    enabled=target.profile_name == 'dyetest' and holds_reads(),
    severity='warn',
    tags=['hardened'],
    meta={'action': 'quarantine', 'dimension': 'consistency', 'dataset': 'int_readings_deduped'}
) }}

-- A delivery is one event, however many of its regions and months are held.
select
    period,
    region as group_value,
    coalesce(source_file, 'Delivery ' || {{ to_text('delivery') }}) || ' is held: ' || reason as problem,
    delivery,
    reads
from {{ ref('int_files_held') }}
