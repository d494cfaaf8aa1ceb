{{ config(
    enabled=target.profile_name == 'dyetest' and holds_reads(),
    severity='warn',
    meta={'action': 'quarantine', 'dimension': 'consistency', 'dataset': 'int_readings_deduped', 'notify': false}
) }}

-- The single reads that are held, or at which a counter restarted. They go to the work list, and not to an alert.
select
    subscriber,
    period,
    region,
    index,
    coalesce(held_because, restarted_because) as reason,
    delivery,
    source_file,
    source_line
from {{ ref('int_reads_held') }}
where held_by = 'counter_falls'
