{#
How the screen and dedupe stay equal to a full refresh. Each row carries the fingerprint of the readings that its month
was built from. A stage forgets the months whose fingerprint is no longer its parent's, and builds the months that it
lacks. So it needs no watermark, and catches up after any number of halted or killed builds.
#}

{% macro builds_incrementally() %}
    {{ return(dyetest.reads_landing() and adapter.dispatch('can_delete', 'dyetest')()) }}
{% endmacro %}


{% macro default__can_delete() %}
    {{ return(true) }}
{% endmacro %}

{% macro spark__can_delete() %}
    {{ return(false) }}
{% endmacro %}


{# meter_deliveries, with the rows set aside in its fingerprints: a selection can build one and not the others. #}
{% macro delivered_parts() %}
    select
        parts.delivery,
        parts.period,
        parts.status,
        parts.rejected_rows,
        parts.fingerprint + coalesce(replaced.checksum, 0) as fingerprint
    from {{ ref('meter_deliveries') }} as parts
    left join (
        select period, cast(sum(row_hash) as bigint) as checksum
        from (
            select period, row_hash from {{ ref('meter_replacements') }}
            union all
            select period, row_hash from {{ ref('meter_contradictions') }}
        ) as set_aside
        group by period
    ) as replaced on parts.period = replaced.period
{% endmacro %}


{# What a month's links add to its fingerprint, since a later month can link it to another counter. #}
{% macro linked_periods() -%}
    (
        select
            period,
            cast(sum({{ dyetest.row_hash(['counter_id', 'read_day', 'linked_counter_id', 'is_resent']) }}) as bigint)
                as fingerprint
        from {{ dyetest.counter_links() }} as links
        group by period
    )
{%- endmacro %}


{# The source's months, each with its fingerprint. #}
{% macro source_periods() %}
    select period, max(fingerprint) as fingerprint from {{ ref('meter_readings') }} group by period
{% endmacro %}


{% macro screened_periods() %}
    select screened.period, screened.fingerprint + coalesce(linked.fingerprint, 0) as fingerprint
    from (select period, max(fingerprint) as fingerprint from {{ ref('stg_readings_screened') }} group by period) as screened
    left join {{ dyetest.linked_periods() }} as linked on screened.period = linked.period
{% endmacro %}


{% macro delete_outdated_periods(parent_periods) %}
    {%- if is_incremental() %}
    delete from {{ this }}
    where period in (
        select outdated.period from (
            select distinct period, fingerprint from {{ this }}
            except
            select period, fingerprint from ({{ parent_periods }}) as periods
        ) as outdated
    )
    {%- endif %}
{% endmacro %}


{# The condition for the months that this model has yet to build. A list lets the engine skip the others. #}
{% macro is_month_due(parent_periods) -%}
    {%- set due -%}
        select period from ({{ parent_periods }}) as periods
        where {{ dyetest.is_month('period') }} and not exists (
            select 1 from (select distinct period, fingerprint from {{ this }}) as built
            where built.period = periods.period and built.fingerprint is not distinct from periods.fingerprint
        )
    {%- endset -%}
    {{ "period in ('%s')" % run_query(due).columns[0].values() | sort | join("', '") if is_incremental() else 'true' }}
{%- endmacro %}
