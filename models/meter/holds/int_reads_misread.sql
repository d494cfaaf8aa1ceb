-- A counter never falls. Where one does and then comes back, the reads under the bridge are the wrong ones.
with skipped as (
    select
        reads.counter_id,
        reads.read_number,
        bool_or(reads.place < bridges.fall) as is_too_high
    from {{ ref('int_fall_bridges') }} as bridges
    inner join {{ ref('int_fallen_counters') }} as reads
        on
            bridges.counter_id = reads.counter_id
            and bridges.near_place < reads.place
            and bridges.far_place > reads.place
    group by reads.counter_id, reads.read_number
)

select
    counter_id,
    read_number,
    'the reads around it show that it is too ' || case when is_too_high then 'high' else 'low' end as reason,
    case when is_too_high then 'higher' else 'lower' end as out_of_line
from skipped
union all
select
    counter_id,
    read_number,
    reason,
    out_of_line
from {{ ref('int_reads_implausible') }}
