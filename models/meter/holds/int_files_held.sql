-- A file is judged against the history of its own meters, a region and a month at a time.
with parts as (
    select
        delivery,
        period,
        region,
        min(source_file) as source_file,
        count(case when not is_estimated then 1 end) as reads
    from {{ ref('int_readings_deduped') }}
    group by delivery, period, region
),

signs as (
    select
        reads.delivery,
        reads.period,
        reads.region,
        coalesce(doubted.out_of_line, case when misread.reason like '%too high' then 'higher' else 'lower' end) as sign
    from {{ ref('int_reads_unsteady') }} as reads
    left join {{ ref('int_reads_misread') }} as misread using (counter_id, read_number)
    left join {{ ref('int_reads_doubted') }} as doubted using (counter_id, read_number)
    where not reads.is_estimated and (misread.reason is not null or doubted.out_of_line is not null)
),

counted as (
    select
        parts.delivery,
        parts.period,
        parts.region,
        parts.source_file,
        parts.reads,
        count(signs.sign) as doubtful_reads,
        count(case when signs.sign = 'higher' then 1 end) as higher,
        count(case when signs.sign = 'unchanged' then 1 end) as unchanged
    from parts
    left join signs using (delivery, period, region)
    group by parts.delivery, parts.period, parts.region, parts.source_file, parts.reads
),

with_file as (
    select
        *,
        sum(reads) over its_month as file_reads,
        sum(doubtful_reads) over its_month as file_doubtful_reads
    from counted
    window its_month as (partition by delivery, period)
)

select
    delivery,
    period,
    region,
    source_file,
    reads,
    doubtful_reads,
    case
        when 2 * higher >= doubtful_reads then 'most of its meters show far more use than they ever did'
        when 2 * unchanged >= doubtful_reads then 'many of its meters show the same index as at their last read'
        else 'most of its meters are far lower than their history'
    end as reason
from with_file
where
    (2 * doubtful_reads > reads or (3 * unchanged > reads and unchanged >= 5))
    -- One or two meters prove nothing about a file, unless its other regions agree.
    and (doubtful_reads >= 3 or (file_doubtful_reads >= 3 and 2 * file_doubtful_reads > file_reads))
    and delivery not in (
        select releases.delivery from {{ released_reads() }} as releases
        where releases.source_line is null
    )
