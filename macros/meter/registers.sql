{# What a reading's words mean: its unit (the var `units`), its type (the var `read_types`) and its register. #}

{% macro base_unit(unit='unit') -%}
    case
        {%- for base, factors in var('units').items() if factors %}
            when {{ dyetest.is_called(unit, factors) }} then {{ dyetest.quoted(base) }}
        {%- endfor %}
        else {{ unit }}
    end
{%- endmacro %}


{% macro unit_factor() -%}
    {%- set units_by_factor = {} -%}
    {%- for factors in var('units').values() %}{% for name, factor in factors.items() -%}
        {%- do units_by_factor.setdefault(factor, []).append(name) -%}
    {%- endfor %}{% endfor -%}
    case
        {%- for factor, names in units_by_factor.items() %}
            when {{ dyetest.is_called(dyetest.to_text('unit'), names) }} then {{ factor }}
        {%- endfor %}
        else 1
    end
{%- endmacro %}


{% macro is_called(word, names) -%}
    lower({{ word }}) in ({% for name in names %}{{ dyetest.quoted(name | lower) }}{{ ', ' if not loop.last }}{% endfor %})
{%- endmacro %}


{# Only a number that is converted pays for the wide decimal. #}
{% macro in_base_unit(number) -%}
    case
        when unit_factor = 1 then {{ number }}
        else {{ dyetest.to_number('cast(' ~ number ~ ' as decimal(24, 4)) * unit_factor') }}
    end
{%- endmacro %}


{# The index at which the register is back at zero. #}
{% macro register_size() -%}
    case when digits between 1 and 13 then cast(power(10, digits) as decimal(18, 4)) end
{%- endmacro %}


{# `actual`, `estimated` or `no_access`. A blank is actual, and a word that is not known is NULL. #}
{% macro read_kind(read_type='read_type') -%}
    {%- set word = "trim(replace(replace(%s, '_', ' '), '-', ' '))" % dyetest.to_text(read_type) -%}
    case
        when {{ dyetest.is_absent(read_type) }} then 'actual'
        {%- for kind in ['actual', 'estimated', 'no_access'] %}
        {%- set names = [] %}
        {%- for name in [kind] + dyetest.as_list(var('read_types', {}).get(kind)) %}
            {%- do names.append(name | string | replace('_', ' ') | replace('-', ' ')) %}
        {%- endfor %}
        when {{ dyetest.is_called(word, names | unique | list) }} then '{{ kind }}'
        {%- endfor %}
    end
{%- endmacro %}


{% macro is_estimate() -%}
    coalesce({{ dyetest.read_kind() }} = 'estimated', false)
{%- endmacro %}


{# Whether `index_kind` is one of these. A blank is a counter that only rises. #}
{% macro is_of_kind(kinds, index_kind='index_kind') -%}
    coalesce({{ dyetest.is_called('trim(%s)' % dyetest.to_text(index_kind), kinds) }}, false)
{%- endmacro %}


{% macro register_name(register='register') -%}
    nullif(lower(trim({{ dyetest.to_text(register) }})), '')
{%- endmacro %}


{# Names a counter: one kind of unit on one register of one of a subscriber's meters. #}
{% macro counter_id(subscriber='subscriber', meter_id='meter_id') -%}
    {{ subscriber }} || '|' || coalesce({{ meter_id }}, '') || '|' || base_unit
    || case when is_usage then '|usage' else '' end || coalesce('|register ' || register_name, '')
{%- endmacro %}


{# The order of a counter's reads. One without a time stands at the end of its day, just before 24:00:00. #}
{% macro in_read_order() -%}
    read_day, coalesce(read_time, '24:00'), base_index, period, subscriber
{%- endmacro %}


{% macro is_same_read(one, other) -%}
    {%- for column in ['counter_id', 'subscriber', 'period', 'read_day', 'base_index'] %}
    {{ one }}.{{ column }} = {{ other }}.{{ column }} and
    {%- endfor %}
    coalesce({{ one }}.read_time, '') = coalesce({{ other }}.read_time, '')
{%- endmacro %}


{# What a register of this `size` turned unseen between two reads: once past zero, or back past it if it `may_fall`. #}
{% macro rollover(before, after, size, may_fall=none) -%}
    case
        when {{ dyetest.rolls_over(before, after, size) }} then {{ size }}
        {%- if may_fall %}
        when ({{ may_fall }}) and {{ dyetest.rolls_over(after, before, size) }} then -{{ size }}
        {%- endif %}
        else 0
    end
{%- endmacro %}


{# Use per day. A step of under a week counts as a week, since a register's last digit would swamp it. #}
{% macro pace(used, from_day, to_day='read_day') -%}
    {{ dyetest.to_double(used) }} / greatest({{ dyetest.days_between(from_day, to_day) }}, 7)
{%- endmacro %}
