{# For `dyetest retain`: what keeping the last periods costs, and with `delete`, doing it. #}
{% macro retain(keep, delete=false) %}
    {%- do dyetest.open_ledger() -%}
    {%- do dyetest.begin_ledger() -%}
    {%- do dyetest.require_all_published() -%}
    {%- set periods = dyetest.fetch(dyetest.periods_after_retention(keep | int)) -%}
    {%- set going = periods | selectattr('is_going') | list -%}
    {%- set first_kept = (periods | rejectattr('status', 'eq', 'deleted') | list)[:1] | join('', 'period') -%}
    {%- set cut = dyetest.quoted(first_kept) -%}
    {%- set needed = dyetest.needed_readings(cut) -%}
    {%- set landing = source('landing', 'meter_readings') -%}
    {%- set period = dyetest.landed_period(dyetest.landed_columns() | map('lower') | list) -%}
    {%- set is_going -%}
        {{ dyetest.is_month('period') }} and {{ period }} < {{ cut }} and not exists (
            select 1 from (select subscriber, period as needed_period from ({{ needed }}) as reads) as needed
            where needed.subscriber = {{ dyetest.to_text('landed.subscriber') }} and needed.needed_period = {{ period }}
        )
    {%- endset -%}
    {%- set leaving = 'from %s as landed where %s' % (landing, is_going if going else 'false') -%}

    {#- The first kept period keeps its readings, and loses its consumption. -#}
    {%- set cells -%}
        select
            *,
            concat_ws('/', region, period, unit) as cell_id,
            {{ dyetest.this_run() }} as archived_at
        from {{ ref('rpt_region_month') }}
        where {{ 'period <= ' ~ cut if going else 'false' }}
    {%- endset -%}
    {%- set is_new = 'coalesce(to_period, from_period) > ' ~ dyetest.last_archived_period() -%}
    {%- set dangling -%}
        select from_period from {{ ref('row_lineage') }} where from_stage = 'dedupe' and {{ is_new }}
        union all
        select from_period from {{ dyetest.ledger('archived_lineage') }} where from_stage = 'dedupe'
    {%- endset -%}
    {%- set plan = {
        'periods': periods,
        'rows_to_delete': dyetest.fetch('select count(*) as n ' ~ leaving)[0].n,
        'archived_cells': dyetest.fetch('select count(*) as n from (%s) as cells' % cells)[0].n,
        'dangling_links': dyetest.fetch('select count(*) as n from (%s) as links where from_period < %s' % (dangling, cut))[0].n,
    } -%}

    {%- set can_delete = adapter.dispatch('can_delete', 'dyetest')() -%}
    {%- if delete and going -%}
        {%- if not can_delete -%}
            {{ exceptions.raise_compiler_error("This engine can't delete rows. Drop the periods from the landing table yourself.") }}
        {%- endif -%}
        {%- set links -%}
            select distinct
                md5(concat_ws('>', from_stage, from_key, to_key)) as link_id,
                *
            from {{ ref('row_lineage') }}
            where coalesce(to_period, from_period) <= {{ cut }} and {{ is_new }} and from_stage in ('dedupe', 'summary')
        {%- endset -%}
        {%- set deletions -%}
            select
                '{{ invocation_id }}/' || periods.period as deletion_id,
                periods.period,
                coalesce(leaving.row_count, 0) as row_count,
                {{ dyetest.this_run() }} as deleted_at
            from (
                select distinct period from {{ ref('meter_deliveries') }}
                where {{ dyetest.is_month('period') }} and period < {{ cut }}
            ) as periods
            left join (select {{ period }} as period, count(*) as row_count {{ leaving }} group by 1) as leaving
                on periods.period = leaving.period
        {%- endset -%}
        {%- do dyetest.write_to('archived_lineage', 'append', links) -%}
        {%- do dyetest.write_to('archived_summary', 'append', cells) -%}
        {%- do dyetest.write_to('deleted_period', 'append', deletions) -%}
        {%- do dyetest.run('delete ' ~ leaving) -%}
    {%- endif -%}
    {%- if delete and can_delete -%}
        {%- do dyetest.run(dyetest.forget_deleted_reads()) -%}
        {%- do adapter.commit() -%}
    {%- endif -%}
    {{ return(plan) }}
{% endmacro %}


{#
The readings from before the `cut` that later months need: the start of each step that reaches past it, and the history
by which a read since then is held.
#}
{% macro needed_readings(cut) -%}
    select previous_subscriber as subscriber, previous_period as period
    from {{ ref('meter_steps') }}
    where previous_period < {{ cut }} and {{ dyetest.period_of('read_day') }} > {{ cut }} and not is_stepped_over
    union
    -- The next read of a meter in service may be yet to come.
    select steps.subscriber, max(steps.period) as period
    from {{ ref('meter_steps') }} as steps
    where steps.outcome <> 'held' and not steps.is_usage and steps.counter_id in (
        select counter_id from {{ ref('int_counters_in_service') }} where not is_retired
    )
    group by steps.counter_id, steps.subscriber
    having max(steps.last_month) + {{ dyetest.max_gap_months() }} > (select max(last_month) from {{ ref('meter_steps') }})
    union
    select subscriber, period
    from {{ ref('int_readings_deduped') }}
    where counter_id in (
        select held.counter_id from {{ dyetest.held_reads() }} as held where held.held_by is not null and held.period >= {{ cut }}
    )
{%- endmacro %}


{# Only what was published can be archived, so nothing may be waiting for a build. #}
{% macro require_all_published() %}
    {%- if not dyetest.reads_landing() -%}
        {{ exceptions.raise_compiler_error('The sample is a seed, and has no landing table to delete from.') }}
    {%- endif -%}
    {%- do dyetest.built('rpt_region_month') -%}
    {%- set state -%}
        select
            (select count(*) from {{ source('landing', 'meter_readings') }}) as landed,
            (select coalesce(sum(row_count), 0) from {{ ref('meter_deliveries') }}) as seen,
            (
                select fingerprint from {{ dyetest.latest_versions(dyetest.ledger('dataset_version')) }} as latest
                where dataset_id = 'model.dyetest.rpt_region_month'
            ) as served
    {%- endset -%}
    {%- set found = dyetest.fetch(state)[0] -%}
    {%- set now = dyetest.version_of(graph.nodes['model.dyetest.rpt_region_month'], dyetest.live_deliveries()) -%}
    {%- if found.landed != found.seen or found.served != now.fingerprint -%}
        {{ exceptions.raise_compiler_error(
            'The served tables are behind the landing table, and nothing was deleted. Get `dbt build` to pass first.'
        ) }}
    {%- endif -%}
{% endmacro %}


{# Every period that there is or was, and whether its consumption could still be computed again. #}
{% macro periods_after_retention(keep) %}
    with landed as (
        select
            period,
            sum(row_count) as row_count,
            max(case when status = 'accepted' and rejected_rows < row_count then 1 else 0 end) as is_live,
            period in ({{ dyetest.deleted_periods() }}) as is_deleted
        from {{ ref('meter_deliveries') }}
        where {{ dyetest.is_month('period') }}
        group by period
    ),

    every_period as (
        select period, row_count, is_live, is_deleted from landed
        union all
        select distinct period, 0 as row_count, 0 as is_live, true as is_deleted from ({{ dyetest.deleted_periods() }}) as deleted
        where period not in (select landed.period from landed)
    ),

    judged as (
        select
            *,
            {{ dyetest.month_number('period') }} as month_number,
            not is_deleted and sum(is_live) over (order by period desc) - is_live < {{ keep }} as is_kept
        from every_period
    )

    select
        this_month.period,
        this_month.row_count,
        not this_month.is_deleted and not this_month.is_kept as is_going,
        case
            when not this_month.is_kept then 'deleted'
            when not month_before.is_kept then 'ancestor deleted'
            when this_month.is_live = 1 and month_before.is_live = 1 then 'auditable'
            else 'no ancestor'
        end as status
    from judged as this_month
    left join judged as month_before on this_month.month_number = month_before.month_number + 1
    order by this_month.period
{% endmacro %}
