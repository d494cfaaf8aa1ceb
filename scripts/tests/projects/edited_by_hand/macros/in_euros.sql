{% macro in_euros(cents) %}
    round(cast({{ cents }} as decimal(12, 2)) / 100, 2)
{% endmacro %}
