{# For `dyetest retain`: what keeping the last periods costs, and with `delete`, doing it. #}
{% macro retain(keep, delete=false) %}
    {%- do dyetest.open_ledger() -%}
    {%- do dyetest.begin_ledger() -%}
    {%- do dyetest.require_all_published() -%}
    {%- set periods = dyetest.fetch(dyetest.periods_after_retention(keep | int)) -%}
    {%- set going = periods | selectattr('is_going') | list -%}
    {%- set first_kept = (periods | rejectattr('status', 'eq', 'deleted') | list)[:1] | join('', 'period') -%}
    {%- set cut = dyetest.quoted(first_kept) -%}

    {#- The first kept period keeps its readings, and loses its consumption. -#}
    {%- set cells -%}
        select
            *,
            concat_ws('/', region, period, unit) as cell_id,
            {{ dyetest.this_run() }} as archived_at
        from {{ ref('rpt_region_month') }}
        where {{ 'period <= ' ~ cut if going else 'false' }}
    {%- endset -%}
    {%- set dangling = dyetest.all_links("from_stage = 'dedupe' and from_period < " ~ cut) -%}
    {%- set plan = {
        'periods': periods,
        'archived_cells': dyetest.fetch('select count(*) as n from (%s) as cells' % cells)[0].n,
        'dangling_links': dyetest.fetch('select count(*) as n from (%s) as links' % dangling)[0].n,
    } -%}

    {%- if delete and going -%}
        {%- if not adapter.dispatch('can_delete', 'dyetest')() -%}
            {{ exceptions.raise_compiler_error("This engine can't delete rows. Drop the periods from the landing table yourself.") }}
        {%- endif -%}
        {%- set links -%}
            select distinct
                md5(concat_ws('>', from_stage, from_key, to_key)) as link_id,
                *
            from {{ ref('row_lineage') }}
            where coalesce(to_period, from_period) <= {{ cut }}
        {%- endset -%}
        {%- set is_going = dyetest.is_month('period') ~ ' and period < ' ~ cut -%}
        {%- set deletions -%}
            select
                '{{ invocation_id }}/' || period as deletion_id,
                period,
                count(*) as row_count,
                {{ dyetest.this_run() }} as deleted_at
            from {{ source('landing', 'meter_readings') }}
            where {{ is_going }}
            group by period
        {%- endset -%}
        {%- do dyetest.write_to('archived_summary', 'append', cells) -%}
        {%- do dyetest.write_to('archived_lineage', 'append', links) -%}
        {%- do dyetest.write_to('deleted_period', 'append', deletions) -%}
        {%- do dyetest.run('delete from %s where %s' % (source('landing', 'meter_readings'), is_going)) -%}
        {%- do adapter.commit() -%}
    {%- endif -%}
    {{ return(plan) }}
{% endmacro %}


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
            max(case when status = 'accepted' and rejected_rows < row_count then 1 else 0 end) as is_live
        from {{ ref('meter_deliveries') }}
        where {{ dyetest.is_month('period') }}
        group by period
    ),

    every_period as (
        select period, row_count, is_live from landed
        union all
        select distinct period, 0 as row_count, 0 as is_live from ({{ dyetest.deleted_periods() }}) as deleted
        where period not in (select landed.period from landed)
    ),

    judged as (
        select
            *,
            {{ dyetest.month_number('period') }} as month_number,
            row_count > 0 and sum(is_live) over (order by period desc) - is_live < {{ keep }} as is_kept
        from every_period
    )

    select
        this_month.period,
        this_month.row_count,
        this_month.row_count > 0 and not this_month.is_kept as is_going,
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
