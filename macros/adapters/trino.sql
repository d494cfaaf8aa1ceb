{# Trino, where it differs from the default. #}

{# Only text can be cast to every type. A plain timestamp would be rounded to milliseconds. #}
{% macro trino__try_as(value, type) -%}
    {%- set moments = {'date': 'date', 'timestamp': 'timestamp(9)', 'timestamptz': 'timestamp(9) with time zone'} -%}
    {%- set text = dyetest.iso_text(value, type) if type in moments else 'trim(' ~ dyetest.to_text(value) ~ ')' -%}
    try_cast({{ text }} as {{ moments.get(type, type) }})
{%- endmacro %}


{% macro trino__is_zoned(value) -%}
    (typeof({{ value }}) like '%with time zone' or {{ dyetest.has_offset(value) }})
{%- endmacro %}


{% macro trino__to_moment(value) -%}
    case
        when {{ dyetest.is_zoned(value) }}
            then cast({{ dyetest.try_as(value, 'timestamptz') }} at time zone 'UTC' as timestamp(9))
        else {{ dyetest.try_as(value, 'timestamp') }}
    end
{%- endmacro %}


{% macro trino__midnight(date) -%}
    to_unixtime(cast({{ date }} as timestamp with time zone))
{%- endmacro %}


{% macro trino__day_number(day) -%}
    date_diff('day', date '0001-01-01', {{ day }})
{%- endmacro %}


{% macro trino__numbered_day(number) -%}
    date_add('day', {{ number }}, date '0001-01-01')
{%- endmacro %}


{% macro trino__matches(text, pattern) -%}
    regexp_like({{ text }}, {{ dyetest.quoted(dyetest.to_the_very_end(pattern)) }})
{%- endmacro %}


{% macro trino__replace_all(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ dyetest.quoted(pattern) }}, {{ dyetest.quoted(replacement) }})
{%- endmacro %}


{% macro trino__row_hash(values) -%}
    abs(mod(from_big_endian_64(xxhash64(to_utf8({{ dyetest.key_text(values) }}))), 999999937))
{%- endmacro %}


{% macro trino__gather(value, window) -%}
    filter(array_agg({{ value }}) over {{ window }}, v -> v is not null)
{%- endmacro %}


{% macro trino__quantile(values, share) -%}
    {%- set place = dyetest.to_double(share) ~ ' * nullif(cardinality(v) - 1, -1)' -%}
    {%- set below = 'v[cast(floor(' ~ place ~ ') as integer) + 1]' -%}
    {%- set above = 'v[cast(ceil(' ~ place ~ ') as integer) + 1]' -%}
    transform(array[array_sort({{ values }})], v -> {{ below }} + ({{ above }} - {{ below }}) * mod({{ place }}, 1))[1]
{%- endmacro %}


{% macro trino__last_of(values) -%}
    element_at({{ values }}, -1)
{%- endmacro %}


{% macro trino__for_averaging(number) -%}
    {{ dyetest.to_double(number) }}
{%- endmacro %}
