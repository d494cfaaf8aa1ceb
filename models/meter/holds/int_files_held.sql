{#- A region's month is held if over one in so many of its actual reads, and at least so many, are out of line. #}
{%- set doubtful_one_in, fewest_doubtful = 2, 3 %}
{#- Likewise for the reads that repeat the one before. #}
{%- set unchanged_one_in, fewest_unchanged = 3, 5 %}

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
        coalesce(doubted.out_of_line, misread.out_of_line) as sign
    from {{ ref('int_reads_unsteady') }} as reads
    left join {{ ref('int_reads_misread') }} as misread using (counter_id, read_number)
    left join {{ ref('int_reads_doubted') }} as doubted using (counter_id, read_number)
    where not reads.is_estimated and coalesce(doubted.out_of_line, misread.out_of_line) is not null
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
    -- The sign that at least half of the doubtful reads show.
    case
        when 2 * higher >= doubtful_reads then 'most of its meters show far more use than they ever did'
        when 2 * unchanged >= doubtful_reads then 'many of its meters show the same index as at their last read'
        else 'most of its meters are far lower than their history'
    end as reason
from with_file
where
    (
        {{ doubtful_one_in }} * doubtful_reads > reads
        or ({{ unchanged_one_in }} * unchanged > reads and unchanged >= {{ fewest_unchanged }})
    )
    -- One or two meters prove nothing about a file, unless its other regions agree.
    and (
        doubtful_reads >= {{ fewest_doubtful }}
        or (file_doubtful_reads >= {{ fewest_doubtful }} and {{ doubtful_one_in }} * file_doubtful_reads > file_reads)
    )
    and delivery not in (
        select releases.delivery from {{ released_reads() }} as releases
        where releases.source_line is null
    )
