{# BigQuery, where it differs from the default. #}

{# Only text can be cast to every type. A cast's type has no size, and a time must have its seconds. #}
{% macro bigquery__try_as(value, type) -%}
    {%- if type == 'date' -%}
        safe_cast({{ dyetest.iso_text(value, type) }} as date)
    {%- elif type.startswith('timestamp') -%}
        {%- set without_seconds = '^([0-9-]+ [0-9]+:[0-9]+)([^:0-9].*|)$' -%}
        {%- set text = dyetest.replace_all(dyetest.iso_text(value, type), without_seconds, '\\1:00\\2') -%}
        datetime(safe_cast({{ text }} as timestamp), 'UTC')
    {%- elif '(' in type -%}
        {%- set number = dyetest.try_as(value, 'numeric') -%}
        {%- set decimals = type.rpartition(',')[2] | trim(' )') -%}
        case when {{ dyetest.fits(number, type) }} then round({{ number }}, {{ decimals }}) end
    {%- else -%}
        safe_cast(trim({{ dyetest.to_text(value) }}) as {{ type }})
    {%- endif -%}
{%- endmacro %}


{# A timestamp is in UTC already. #}
{% macro bigquery__to_moment(value) -%}
    {{ dyetest.try_as(value, 'timestamp') }}
{%- endmacro %}


{% macro bigquery__midnight(date) -%}
    unix_seconds(cast({{ date }} as timestamp))
{%- endmacro %}


{% macro bigquery__day_number(day) -%}
    date_diff({{ day }}, date '0001-01-01', day)
{%- endmacro %}


{% macro bigquery__numbered_day(number) -%}
    cast(date_add(date '0001-01-01', interval {{ number }} day) as date)
{%- endmacro %}


{% macro bigquery__matches(text, pattern) -%}
    regexp_contains({{ text }}, {{ dyetest.quoted(pattern) }})
{%- endmacro %}


{% macro bigquery__replace_all(text, pattern, replacement) -%}
    regexp_replace({{ text }}, {{ dyetest.quoted(pattern) }}, {{ dyetest.quoted(replacement) }})
{%- endmacro %}


{% macro bigquery__quoted(text) -%}
    {{ dyetest.quoted_with_escapes(text) }}
{%- endmacro %}


{% macro bigquery__type_double() -%}
    float64
{%- endmacro %}


{% macro bigquery__row_hash(values) -%}
    {%- set digits = 'to_hex(md5(to_json_string(struct(%s))))' % values | join(', ') -%}
    mod(cast('0x' || substring({{ digits }}, 1, 15) as int64), 999999937)
{%- endmacro %}


{# A window can't leave out NULLs here, so the two macros that read the array do. #}
{% macro bigquery__gather(value, window) -%}
    array_agg({{ value }}) over {{ window }}
{%- endmacro %}


{% macro bigquery__quantile(values, share) -%}
    (select percentile_cont(v, {{ share }}) over () from unnest({{ values }}) as v limit 1)
{%- endmacro %}


{% macro bigquery__last_of(values) -%}
    (select v from unnest({{ values }}) as v with offset as place where v is not null order by place desc limit 1)
{%- endmacro %}


{# Arrays and structs have no cast to text. #}
{% macro bigquery__is_reported(result, keys) -%}
    to_json_string(struct(
        {%- for own in keys.values() %}{{ own }} as key_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor -%}
    )) in (select to_json_string(struct(
        {%- for reported in keys %}{{ reported }} as key_{{ loop.index }}{{ ', ' if not loop.last }}{% endfor -%}
    )) from {{ result }})
{%- endmacro %}
