{# Arguments that name a column of the tested relation. #}

{# A column's name, bare or quoted, as SQL. Anything else is an expression. Only a doubtful name costs a query. #}
{% macro column_sql(relation, name) %}
    {%- set keywords = 'all analyse analyze and any array as asc asof at authorization between binary both by case cast
        check collate collation column concurrently constraint create cross current_date current_role current_time
        current_timestamp current_user default deferrable desc describe distinct do else end except false fetch for
        foreign freeze from full glob grant group having ilike in initially inner intersect into is isnull join lambda
        lateral leading left like limit localtime localtimestamp natural not notnull offset on only or order outer
        overlaps pivot placing positional primary qualify references returning right select semi anti session_user show
        similar some summarize symmetric table tablesample then to trailing true union unique unpack unpivot user using
        variadic verbose when where window with
        account connection contains cube current database define enum escape exclude exists following grouping groups
        hash ignore increment interval lookup merge minus new no nulls of over partition preceding range respect rollup
        row rows sample schema set start struct tag top unnest update values view within' -%}
    {%- set plain_or_expression = "(?s)([a-z_][a-z0-9_]*|[0-9.]+)$|case\\s+when|[a-z_]*[(].*[,'(]" -%}
    {%- set is_sql = modules.re.match(plain_or_expression, name | string) -%}
    {%- if name is string and (not is_sql or name in keywords.split()) and dyetest.can_describe(relation) -%}
        {%- set names = dyetest.columns_of(relation) | map(attribute='name') | list -%}
        {%- set wanted = dyetest.unquoted(name) -%}
        {%- for found in ([wanted] if wanted in names else names) if found | lower == wanted | lower -%}
            {{ return(dyetest.identifier(found)) }}
        {%- endfor -%}
    {%- endif -%}
    {{ return(name) }}
{% endmacro %}


{% macro columns_sql(relation, names) %}
    {%- set columns = [] -%}
    {%- for name in dyetest.as_list(names) -%}
        {%- do columns.append(dyetest.column_sql(relation, name)) -%}
    {%- endfor -%}
    {{ return(columns) }}
{% endmacro %}


{# The values of the named columns as one text. #}
{% macro label_of(relation, names) %}
    {{ return(dyetest.group_label(dyetest.printable(relation, names))) }}
{% endmacro %}


{# As `columns_sql`, for columns that will be cast to text. Not every engine can do that with every type. #}
{% macro printable(relation, names) %}
    {{ return(adapter.dispatch('printable', 'dyetest')(relation, names)) }}
{% endmacro %}

{% macro default__printable(relation, names) %}
    {{ return(dyetest.columns_sql(relation, names)) }}
{% endmacro %}


{% macro unquoted(name) %}
    {%- set is_quoted = modules.re.fullmatch('"([^"]|"")+"|`([^`]|``)+`', name) -%}
    {{ return(name[1:-1] | replace(name[0] * 2, name[0]) if is_quoted else name) }}
{% endmacro %}


{% macro identifier(name) %}
    {%- set mark = adapter.quote('x')[0] -%}
    {{ return(mark ~ name | replace(mark, mark * 2) ~ mark) }}
{% endmacro %}
