{#
Whether this is `dbt build --empty`, which gives every ref and source no rows. A test then still runs its query, to show
that it is valid, and does not fail for the lack of rows.
#}
{% macro is_dry_run() %}
    {{ return(invocation_args_dict is defined and invocation_args_dict.get('empty') == true) }}
{% endmacro %}


{# Goes after a condition that an empty table meets. #}
{% macro unless_dry_run() -%}
    {{ ' and false' if dyetest.is_dry_run() }}
{%- endmacro %}
