{#
How fct_consumption stays equal to a full refresh. A new read changes the months since the read before it, which for
most meters is one or two. So a build keeps the rows up to the settled month, and rebuilds the later ones. The few
subscribers with a step that reaches further back are rebuilt whole.
#}

{# For each month, a checksum of all reads and holds up to its end. It grows from month to month. #}
{% macro read_checksums() %}
    {%- set checksums = {} -%}
    {%- set months -%}
        select month_number, sum(sum(checksum)) over (order by month_number) as checksum
        from (
            select
                {{ dyetest.month_of('read_day') }} as month_number,
                {{ dyetest.row_hash(['read_day', 'fingerprint', 'count(*)', dyetest.max_gap_months()]) }} as checksum
            from {{ ref('int_readings_deduped') }}
            group by read_day, fingerprint
            union all
            select
                {{ dyetest.month_of('read_day') }} as month_number,
                {{ dyetest.row_hash(['counter_id', 'read_day', 'base_index', 'held_because is null', 'restarts']) }}
                    as checksum
            from {{ dyetest.held_reads() }} as held
        ) as parts
        group by month_number
    {%- endset -%}
    {%- if execute and dyetest.builds_incrementally() -%}
        {%- for month, checksum in run_query(months).rows -%}
            {%- do checksums.update({month | int: checksum | int}) -%}
        {%- endfor -%}
    {%- endif -%}
    {{ return(checksums) }}
{% endmacro %}


{# A row's fingerprint: the checksum up to the month of the last read that it was built from. #}
{% macro checksum_through(month) -%}
    cast(case
        {%- for number, checksum in dyetest.read_checksums().items() %}
        when {{ month }} = {{ number }} then {{ checksum }}
        {%- else %}
        when false then 0
        {%- endfor %}
    end as bigint)
{%- endmacro %}


{# The month before the last one up to which no read has changed since this table was built. Or none. #}
{% macro settled_month() %}
    {%- if not is_incremental() -%}
        {{ return(none) }}
    {%- endif -%}
    {%- set fingerprints = run_query('select distinct fingerprint from ' ~ this).columns[0].values() -%}
    {%- set built = fingerprints | select | map('int') | list -%}
    {%- set unchanged = dyetest.read_checksums().items() | selectattr(1, 'in', built) | sort | list -%}
    {%- set number = unchanged[-1][0] - 1 if unchanged -%}
    {{ return({
        'number': number,
        'period': "'%04d-%02d'" % ((number - 1) // 12, (number - 1) % 12 + 1),
        'checksums': unchanged[-2:] | join(', ', 1),
    } if unchanged else none) }}
{% endmacro %}


{% macro delete_unsettled_rows() %}
    {%- set month = dyetest.settled_month() -%}
    {%- if month %}
    delete from {{ this }} as built
    where period > {{ month.period }} or not exists (
        with recent as {{ dyetest.inlined() }} (
            select counter_id, subscriber, {{ dyetest.month_of('read_day') }} - {{ month.number }} as months_after
            from {{ ref('int_readings_deduped') }}
            where read_day > {{ dyetest.month_end(month.number - 1) }}
        ),

        -- With accepted reads in the settled month and the next, a counter's later steps start after both.
        irregular as (
            select counter_id from recent
            group by counter_id
            having max(months_after) > 0 and not (bool_or(months_after = 0) and bool_or(months_after = 1))
            union all
            select held.counter_id from {{ dyetest.held_reads() }} as held
        ),

        settled as (
            select subscriber from {{ this }}
            where period = {{ month.period }}
            group by subscriber
            having bool_and(fingerprint in ({{ month.checksums }}))
            except
            select subscriber from recent where counter_id in (select irregular.counter_id from irregular)
        )

        select 1 from settled where settled.subscriber = built.subscriber
    )
    {%- elif is_incremental() %}
    delete from {{ this }}
    {%- endif %}
{% endmacro %}


{# Whether a row's subscriber was forgotten. #}
{% macro is_unsettled(row, month) -%}
    not exists (
        select 1 from {{ this }} as kept
        where kept.period = {{ month.period }} and kept.subscriber = {{ row }}.subscriber
    )
{%- endmacro %}


{# The reads that this build needs. A counter that changed hands needs the last subscriber's too. #}
{% macro due_reads(reads) -%}
    {%- set month = dyetest.settled_month() -%}
    {%- if month -%}
        (
            select * from {{ reads }} where read_day > {{ dyetest.month_end(month.number - 1) }}
            union all
            select * from {{ reads }}
            where read_day <= {{ dyetest.month_end(month.number - 1) }} and counter_id in (
                select counters.counter_id from {{ reads }} as counters
                where {{ dyetest.is_unsettled('counters', month) }}
            )
        )
    {%- else -%}
        {{ reads }}
    {%- endif -%}
{%- endmacro %}


{% macro is_month_unsettled(row) -%}
    {%- set month = dyetest.settled_month() -%}
    {%- if month -%}
        ({{ row }}.month_end > {{ dyetest.month_end(month.number) }} or {{ dyetest.is_unsettled(row, month) }})
    {%- else -%}
        true
    {%- endif -%}
{%- endmacro %}
