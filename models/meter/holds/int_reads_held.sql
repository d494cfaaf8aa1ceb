{%- set read = 'counter_id, subscriber, period, region, read_day, read_time, base_index, index, '
    ~ 'delivery, source_file, source_line' %}

with files as (
    select
        delivery,
        period,
        region,
        'its file is held: ' || reason as file_reason
    from {{ ref('int_files_held') }}
),

-- No use is counted across a restart, even if the read that shows it is held with its file.
unsteady as (
    select
        reads.*,
        coalesce(misread.reason, doubted.held_because) as own_reason,
        doubted.is_released,
        doubted.restarted_because,
        count(doubted.restarted_because) over (partition by counter_id order by read_number) as restarts
    from {{ ref('int_reads_unsteady') }} as reads
    left join {{ ref('int_reads_misread') }} as misread using (counter_id, read_number)
    left join {{ ref('int_reads_doubted') }} as doubted using (counter_id, read_number)
),

candidates as (
    select
        {{ read }},
        own_reason,
        is_released,
        restarted_because,
        restarts
    from unsteady
    union all
    select
        {{ read }},
        null as own_reason,
        false as is_released,
        null as restarted_because,
        0 as restarts
    from {{ ref('int_readings_deduped') }} as steady
    inner join files using (delivery, period, region)
    where steady.counter_id not in (select unsteady.counter_id from unsteady)
),

judged as (
    select
        candidates.*,
        case when candidates.is_released is not true then files.file_reason end as file_reason
    from candidates
    left join files using (delivery, period, region)
)

select
    {{ read }},
    case
        when file_reason is not null then 'held_files'
        when own_reason is not null or (restarted_because is not null and not is_released) then 'counter_falls'
    end as held_by,
    coalesce(file_reason, own_reason) as held_because,
    restarted_because,
    restarts
from judged
where file_reason is not null or own_reason is not null or restarts > 0
