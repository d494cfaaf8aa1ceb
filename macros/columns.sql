{# A relation's columns. None while dbt parses, or where these macros run without dbt. #}
{% macro columns_of(relation) %}
    {%- if execute is not defined or not execute -%}
        {{ return([]) }}
    {%- elif relation is string or relation.is_cte or relation.external -%}
        {#- The catalog knows nothing of a file, or of the subquery that a test with a `where` config is handed. -#}
        {{ return(adapter.get_column_schema_from_query('select * from ' ~ relation ~ ' limit 0')) }}
    {%- endif -%}
    {{ return(adapter.get_columns_in_relation(relation)) }}
{% endmacro %}


{# Whether asking for the columns is sure to work. It fails for a model that is ephemeral or not built yet. #}
{% macro can_describe(relation) %}
    {%- if execute is not defined or not execute or '__dbt__cte__' in relation | string -%}
        {{ return(false) }}
    {%- endif -%}
    {%- set part = '(?:"[^"]+"|`[^`]+`|\\w+)' -%}
    {%- set name = '(?:[(]select [*] from )?({0}(?:[.]{0}){{1,2}})(?: |$)'.format(part) -%}
    {%- set table = modules.re.match(name, relation | string) -%}
    {%- set parts = modules.re.findall(part, table.group(1)) | map('trim', '"`') | list if table else [] -%}
    {%- set database = parts[0] if parts | length == 3 else none -%}
    {{ return(not table or adapter.get_relation(database, parts[-2], parts[-1]) is not none) }}
{% endmacro %}


{# As {lower-case name: lower-case type}. #}
{% macro column_types(relation) %}
    {%- set types = {} -%}
    {%- for column in dyetest.columns_of(relation) -%}
        {#- Spark's Thrift server says int_type for int. -#}
        {%- do types.update({column.name | lower: (column.dtype | lower).removesuffix('_type')}) -%}
    {%- endfor -%}
    {{ return(types) }}
{% endmacro %}


{% macro is_number_type(type) %}
    {{ return(modules.re.fullmatch(
        'u?(tiny|small|big|huge|long)?int(eger|64)?|(decimal|(big)?numeric|number|fixed)([(].*[)])?'
        ~ '|double( precision)?|float(64)?|real',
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
