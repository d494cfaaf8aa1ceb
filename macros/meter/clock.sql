{# The time of a read: the midnight that ends a month, and the hour that comes twice when the clocks go back. #}

{# A counter's read at 00:00 on the first closes the month before. Usage at that time is the new month's first. #}
{% macro closes_month(index_kind='index_kind') -%}
    (
        {{ dyetest.to_text('read_time') }} in ('00:00', '00:00:00')
        and {{ dyetest.to_text('read_date') }} like '%-01'
        and not {{ dyetest.is_of_kind(['usage'], index_kind) }}
    )
{%- endmacro %}


{# The period of a row of the landing table, which has these `columns`. #}
{% macro landed_period(columns) -%}
    {%- if 'read_date' in columns and 'read_time' in columns -%}
        case
            when
                {{ dyetest.closes_month('index_kind' if 'index_kind' in columns else 'null') }}
                and period = {{ dyetest.period_of('read_date') }}
                then {{ dyetest.period_of('cast(read_date as date) - 1') }}
            else period
        end
    {%- else -%}
        period
    {%- endif -%}
{%- endmacro %}


{% macro minutes_of(clock) -%}
    (cast(substr({{ clock }}, 1, 2) as integer) * 60 + cast(substr({{ clock }}, 4, 2) as integer))
{%- endmacro %}


{# How many minutes the read's clock is ahead of UTC. NULL unless its time and its offset are both well formed. #}
{% macro offset_minutes() -%}
    {%- set offset = dyetest.to_text('read_offset') -%}
    case
        when read_offset is null then null
        when {{ dyetest.matches(dyetest.to_text('read_time') ~ ' || ' ~ offset, '^[0-9]{2}(:[0-9]{2}){2}[-+][0-9]{2}:[0-9]{2}$') }}
            then case when {{ offset }} like '-%' then -1 else 1 end * {{ dyetest.minutes_of('substr(%s, 2)' % offset) }}
    end
{%- endmacro %}


{# Seconds in UTC, for a read that has an offset. #}
{% macro read_moment() -%}
    {%- set time = dyetest.to_text('read_time') -%}
    case when {{ dyetest.offset_minutes() }} is not null then
        cast({{ dyetest.days_between("date '2000-01-01'", 'cast(read_date as date)') }} as bigint) * 86400
        + ({{ dyetest.minutes_of(time) }} - {{ dyetest.offset_minutes() }}) * 60
        + cast(substr({{ time }}, 7, 2) as integer)
    end
{%- endmacro %}


{# A time as HH:MM:SS, some minutes later. It may pass 24:00. #}
{% macro minutes_later(clock, minutes) -%}
    {%- set total = '(%s + %s)' % (dyetest.minutes_of(clock), minutes) -%}
    lpad({{ dyetest.to_text('cast(floor(%s / 60.0) as integer)' % total) }}, 2, '0')
    || ':' || lpad({{ dyetest.to_text(total ~ ' % 60') }}, 2, '0') || substr({{ clock }}, 6)
{%- endmacro %}
