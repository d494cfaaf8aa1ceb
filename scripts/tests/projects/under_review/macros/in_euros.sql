{% macro in_euros(cents) %}
    cast({{ cents }} as double precision) / 100
{% endmacro %}
