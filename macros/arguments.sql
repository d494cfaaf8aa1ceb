{# Checks on what people write under `arguments:`. A misspelt argument must not leave a test that cannot fail. #}

{% macro as_list(value) %}
    {{ return([] if value is none else [value] if value is string else value) }}
{% endmacro %}


{% macro one_of(name, value, choices) %}
    {%- if value not in choices -%}
        {{ exceptions.raise_compiler_error(name ~ " is '" ~ value ~ "'. Use one of: " ~ choices | join(', ') ~ '.') }}
    {%- endif -%}
    {{ return(value) }}
{% endmacro %}


{% macro above_zero(name, value) %}
    {%- if not 0 < value | float < 1000000 -%}
        {{ exceptions.raise_compiler_error(name ~ " is '" ~ value ~ "'. Use a number above 0 and below a million.") }}
    {%- endif -%}
    {{ return(value | float) }}
{% endmacro %}


{% macro required(name, value) %}
    {%- if not value -%}
        {{ exceptions.raise_compiler_error('This test needs ' ~ name ~ ' under its arguments.') }}
    {%- endif -%}
    {{ return(value) }}
{% endmacro %}


{% macro share(name, value) %}
    {%- if not modules.re.fullmatch('[0-9]*[.]?[0-9]+([eE]-[0-9]+)?', value | string | trim) or value | float >= 1 -%}
        {{ exceptions.raise_compiler_error(name ~ " is '" ~ value ~ "'. Use a share below 1, such as 0.05 for 5%.") }}
    {%- endif -%}
    {{ return(value) }}
{% endmacro %}
