{# The ledger's times are in UTC. #}

{% macro moment(time) -%}
    cast('{{ time.strftime("%Y-%m-%d %H:%M:%S.%f") }}' as timestamp)
{%- endmacro %}


{# All that one command writes has one time. #}
{% macro this_run() -%}
    {{ dyetest.moment(run_started_at) }}
{%- endmacro %}


{% macro utc_now() -%}
    {{ return(adapter.dispatch('utc_now', 'dyetest')()) }}
{%- endmacro %}

{% macro default__utc_now() -%}
    (current_timestamp at time zone 'UTC')
{%- endmacro %}

{% macro spark__utc_now() -%}
    to_utc_timestamp(current_timestamp(), current_timezone())
{%- endmacro %}


{% macro minutes_since(time) -%}
    {{ return(adapter.dispatch('minutes_since', 'dyetest')(time)) }}
{%- endmacro %}

{% macro default__minutes_since(time) -%}
    (extract(epoch from {{ dyetest.utc_now() }} - {{ time }}) / 60.0)
{%- endmacro %}

{% macro spark__minutes_since(time) -%}
    ((unix_micros({{ dyetest.utc_now() }}) - unix_micros({{ time }})) / 6e7)
{%- endmacro %}


{% macro days_since(time) -%}
    cast(floor({{ dyetest.minutes_since(time) }} / 1440) as integer)
{%- endmacro %}
