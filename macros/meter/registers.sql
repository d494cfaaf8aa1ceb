{# What a reading means: its unit (the var `units`), its register and its type. #}

{% macro base_unit(unit='unit') -%}
    case lower({{ unit }})
        {%- for base, factors in var('units').items() %}{% for name in factors %}
            when {{ dyetest.quoted(name | lower) }} then {{ dyetest.quoted(base) }}
        {%- endfor %}{% endfor %}
        else {{ unit }}
    end
{%- endmacro %}


{% macro unit_factor() -%}
    case lower({{ dyetest.to_text('unit') }})
        {%- for factors in var('units').values() %}{% for name, factor in factors.items() if factor != 1 %}
            when {{ dyetest.quoted(name | lower) }} then {{ factor }}
        {%- endfor %}{% endfor %}
        else 1
    end
{%- endmacro %}


{# A number in the base unit. Only a converted one pays for the wide decimal. #}
{% macro in_base_unit(number) -%}
    case
        when factor = 1 then {{ number }}
        else {{ dyetest.to_number('cast(' ~ number ~ ' as decimal(24, 4)) * factor') }}
    end
{%- endmacro %}


{# The index at which the register is back at zero. #}
{% macro register_size() -%}
    case when digits between 1 and 13 then cast(power(10, digits) as decimal(18, 4)) end
{%- endmacro %}


{% macro is_estimate() -%}
    coalesce(lower(read_type) in ('estimated', 'estimate', 'est', 'e'), false)
{%- endmacro %}
