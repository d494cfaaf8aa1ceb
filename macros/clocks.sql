{# Time zones and daylight saving. #}

{# Whether a value is a timestamp with a time zone, or text with an offset. #}
{% macro is_zoned(value) -%}
    {{ return(adapter.dispatch('is_zoned', 'dyetest')(value)) }}
{%- endmacro %}

{% macro default__is_zoned(value) -%}
    {{ dyetest.has_offset(value) }}
{%- endmacro %}

{% macro duckdb__is_zoned(value) -%}
    (typeof({{ value }}) like '%TIME ZONE' or (typeof({{ value }}) = 'VARCHAR' and {{ dyetest.has_offset(value) }}))
{%- endmacro %}

{% macro spark__is_zoned(value) -%}
    (typeof({{ value }}) = 'timestamp' or {{ dyetest.has_offset(value) }})
{%- endmacro %}


{% macro has_offset(value) -%}
    {{ dyetest.matches(value, ':[0-9]{2}([.][0-9]+)? ?(Z|[-+][0-9]{2}(:?[0-9]{2})?) *$') }}
{%- endmacro %}


{# A timestamp without a zone: in UTC if the value has one, since local time skips an hour and repeats another. #}
{% macro to_moment(value) -%}
    {{ return(adapter.dispatch('to_moment', 'dyetest')(value)) }}
{%- endmacro %}

{% macro default__to_moment(value) -%}
    case
        when {{ dyetest.is_zoned(value) }} then {{ dyetest.try_as(value, 'timestamptz') }} at time zone 'UTC'
        else {{ dyetest.try_as(value, 'timestamp') }}
    end
{%- endmacro %}

{% macro spark__to_moment(value) -%}
    {%- set minutes = 'cast(floor(unix_seconds(try_cast(' ~ value ~ ' as timestamp)) / 60) as int)' -%}
    case
        when {{ dyetest.is_zoned(value) }} then timestampadd(minute, {{ minutes }}, timestamp_ntz '1970-01-01 00:00:00')
        else {{ dyetest.try_as(value, 'timestamp_ntz') }}
    end
{%- endmacro %}


{#
Whether clocks changed in the `days` up to a day's step: the session's, or those of Europe, North America or Australia.
A table does not say whose clocks its rows follow.
#}
{% macro clocks_changed(day, days=1) -%}
    {%- set since_sunday = 'mod(' ~ day ~ ' + 1, 7)' -%}
    {%- set sunday = dyetest.step_label(day ~ ' - ' ~ since_sunday, 'day') -%}
    {%- set sundays = '-(03-(0[89]|1[0-4]|2[5-9]|3.)|(04|10|11)-0[1-7]|10-(2[5-9]|3.))$' -%}
    (
        {{ dyetest.midnight(day ~ ' + 1') }} - {{ dyetest.midnight(day ~ ' + 1 - ' ~ days) }} <> {{ days * 86400 }}
        or ({{ since_sunday }} < {{ days }} and {{ dyetest.matches(sunday, sundays) }})
    )
{%- endmacro %}


{# When a day's step begins in the session's time zone, in seconds. #}
{% macro midnight(day) -%}
    {{ return(adapter.dispatch('midnight', 'dyetest')(dyetest.numbered_day('cast(' ~ day ~ ' as integer)'))) }}
{%- endmacro %}

{% macro default__midnight(date) -%}
    extract(epoch from cast({{ date }} as timestamptz))
{%- endmacro %}

{% macro spark__midnight(date) -%}
    unix_seconds(cast({{ date }} as timestamp))
{%- endmacro %}
