{# For `dyetest trace`: following row_lineage back from what is served, and forward from a reading. #}

{# A region's served mean, or with a `period` one summary cell, back to its readings. #}
{% macro trace_back(region, period=none, limit=none) %}
    {%- set in_region = 'region = ' ~ dyetest.quoted(region) -%}
    {%- set periods = dyetest.quoted(period) if period
        else 'select summary.period from %s as summary where summary.%s' % (dyetest.built('fct_region_summary'), in_region) -%}
    {%- set cells -%}
        select from_key as cell, from_period as period, from_value as consumption
        from ({{ dyetest.all_links(in_region ~ " and from_stage = 'summary'") }}) as links
        where from_period in ({{ periods }})
        order by 1
    {%- endset -%}
    {%- set readings -%}
        select
            subscriber,
            from_period as period,
            from_value as index,
            source_file,
            source_line,
            from_period in ({{ dyetest.deleted_periods() }}) as is_deleted,
            count(*) over () as reading_count
        from ({{ dyetest.all_links("from_stage = 'screen'") }}) as reads
        where to_key in (
            select links.from_key
            from ({{ dyetest.all_links(in_region ~ " and from_stage = 'dedupe'") }}) as links
            where links.to_period in ({{ periods }})
        )
        order by 1, 2, 3
        {{ 'limit %d' % limit if limit }}
    {%- endset -%}
    {%- set mean = dyetest.built('rpt_region_mean') -%}
    {{ return({
        'regions': dyetest.fetch('select distinct region from %s' % mean) | map(attribute='region') | list,
        'served': dyetest.fetch('select * from %s where %s order by unit' % (mean, in_region)),
        'is_sample': not dyetest.reads_landing(),
        'cells': dyetest.fetch(cells),
        'archived_until': dyetest.fetch('select %s as period' % dyetest.last_archived_period())[0].period or none,
        'readings': dyetest.fetch(readings),
    }) }}
{% endmacro %}


{# Each row that arrived for a subscriber and period, with the stage where it was lost, and what it went into. #}
{% macro trace_forward(subscriber, period) %}
    {%- set theirs = dyetest.to_text('subscriber') ~ ' = ' ~ dyetest.quoted(subscriber) -%}
    {%- set month = dyetest.quoted(period) -%}
    {%- set links = 'with links as (%s)' % dyetest.all_links(theirs) -%}
    {%- set readings -%}
        {{ links }},
        arrived as (
            select
                *,
                {{ dyetest.reading_id() }} as row_key,
                {{ dyetest.rejected_for() }} as rejection
            from ({{ dyetest.arrived_readings() }}) as landed
            where {{ theirs }} and period = {{ month }}
        ),

        followed as (
            select
                arrived.*,
                parts.status as delivery_status,
                arrived.row_key in (select links.from_key from links where links.from_stage = 'source') as is_screened,
                kept.to_key is not null as is_kept,
                kept.to_key in (
                    select links.from_key from links where links.from_stage = 'dedupe' and links.to_period = {{ month }}
                ) as is_measured
            from arrived
            left join {{ dyetest.built('meter_deliveries') }} as parts
                on arrived.delivery = parts.delivery and arrived.period = parts.period
            left join links as kept on arrived.row_key = kept.from_key and kept.from_stage = 'screen'
        )

        select
            subscriber,
            period,
            {{ dyetest.to_number('index') }} as index,
            delivery,
            {{ dyetest.on_landing('source_file') }} as source_file,
            {{ dyetest.on_landing('source_line') }} as source_line,
            case
                when coalesce(delivery_status, 'withdrawn') = 'withdrawn' then 'source'
                when not is_screened then 'screen'
                when not is_kept then 'dedupe'
                when not is_measured then 'consumption'
            end as lost_at,
            case
                when delivery_status is null then 'no build has read its delivery yet'
                when delivery_status = 'withdrawn' then 'its delivery was withdrawn'
                when rejection is not null then rejection
                when delivery_status = 'quarantined' then 'too many rows of its delivery are rejected'
                when not is_screened then 'a failed test halted the build before it'
                when not ({{ dyetest.on_landing(dyetest.was_read(), 'true') }}) then 'the meter could not be read'
                when not is_kept
                    then 'a later delivery, an actual read or the same read of another tenant stands in its place'
                when not is_measured then (
                    select min(unpaired.reason) from {{ dyetest.built('int_readings_unpaired') }} as unpaired
                    where unpaired.subscriber = {{ dyetest.quoted(subscriber) }} and unpaired.period = {{ month }}
                )
            end as reason
        from followed
        order by delivery, 6
    {%- endset -%}
    {%- set feeds -%}
        {{ links }}
        select used.from_period as period, used.from_value as consumption, used.to_key as cell, used.region
        from links as used
        where
            used.from_stage = 'consumption'
            and used.from_key in (select links.to_key from links where links.from_stage = 'dedupe' and links.from_period = {{ month }})
        order by 1
    {%- endset -%}
    {{ return({
        'readings': dyetest.fetch(readings),
        'is_sample': not dyetest.reads_landing(),
        'feeds': dyetest.fetch(feeds),
        'is_deleted': dyetest.fetch(dyetest.deleted_periods()) | selectattr('period', 'eq', period) | list | length > 0,
    }) }}
{% endmacro %}
