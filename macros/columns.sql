{# A relation's columns as {lower-case name: lower-case type}. Empty while dbt parses. #}
{% macro column_types(relation) %}
    {%- set types = {} -%}
    {%- if execute -%}
        {#- A test with a `where` config is handed a subquery, which the catalog knows nothing of. -#}
        {%- set columns = adapter.get_column_schema_from_query('select * from ' ~ relation ~ ' limit 0')
            if relation is string or relation.is_cte else adapter.get_columns_in_relation(relation) -%}
        {%- for column in columns -%}
            {#- Spark's Thrift server says int_type for int. -#}
            {%- do types.update({column.name | lower: (column.dtype | lower).removesuffix('_type')}) -%}
        {%- endfor -%}
    {%- endif -%}
    {{ return(types) }}
{% endmacro %}


{% macro is_number_type(type) %}
    {{ return(modules.re.fullmatch(
        'u?(tiny|small|big|huge|long)?int(eger)?|(decimal|numeric|number)([(].*[)])?|double( precision)?|float|real',
        type
    ) is not none) }}
{% endmacro %}


{# The family of a lower-case type, which is the same on every engine. #}
{% macro type_kind(type) %}
    {%- set kinds = {
        'boolean': 'bool(ean)?',
        'date': 'date',
        'text': '(var)?char.*|text|string',
        'timestamp': '(timestamp|datetime).*',
    } -%}
    {%- for kind, pattern in kinds.items() if modules.re.fullmatch(pattern, type) -%}
        {{ return(kind) }}
    {%- endfor -%}
    {{ return('number' if dyetest.is_number_type(type) else 'other') }}
{% endmacro %}
