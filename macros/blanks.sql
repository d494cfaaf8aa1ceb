{#
A loader takes a column with no values for text, which can't be compared with a number. Where `sql` uses such a column
as a number, it gets NULL instead. Without dbt, the caller gives the column `types` and runs the query with `fetch`.
#}
{% macro blanks_as_null(relation, sql, types=none, fetch=none) %}
    {%- set mended = namespace(sql=sql | string, numbers=['-?[.]?\\d']) -%}
    {%- set operator = '\\s*(?:[-+*/<>]|[<>!]?=|<>|\\s(?:not\\s+)?(?:between|in\\s*[(]))\\s*' -%}
    {%- set function = '\\b(?:sum|avg|abs|round|stddev\\w*)[(]\\s*' -%}
    {%- if types is none -%}
        {%- set has_numbers = modules.re.search('(?i)[<>]|\\d|' ~ function, mended.sql) -%}
        {%- set types = dyetest.column_types(relation) if has_numbers and dyetest.can_describe(relation) else {} -%}
    {%- endif -%}
    {%- set mentioned = types | select('in', mended.sql | lower) | list -%}
    {%- set spelling = '(?<![\\w."`])(?:{0}|"{0}"|`{0}`)(?![\\w."`(])' -%}
    {%- for column in mentioned if dyetest.is_number_type(types[column]) -%}
        {%- do mended.numbers.append(spelling.format(modules.re.escape(column))) -%}
    {%- endfor -%}
    {%- set number = '(?:' ~ mended.numbers | join('|') ~ ')' -%}
    {%- for column in mentioned if dyetest.type_kind(types[column]) == 'text' -%}
        {%- set name = spelling.format(modules.re.escape(column)) -%}
        {%- set outside_text = "(?=[^']*(?:'[^']*'[^']*)*$)" -%}
        {%- set use = '(?i)({0}{1}|{2}|(?={3}[)]?{1}{0}))({3}){4}'.format(
            number, operator, function, name, outside_text
        ) -%}
        {%- set found = modules.re.search(use, mended.sql) -%}
        {%- set is_blank = dyetest.is_absent(found.group(2)) if found -%}
        {%- set values = 'select 1 from %s where not %s limit 1' % (relation, is_blank) if found -%}
        {%- if found and not (fetch(values) if fetch else run_query(values).rows) -%}
            {%- set mended.sql = modules.re.sub(use, '\\1' ~ dyetest.to_double('null'), mended.sql) -%}
        {%- endif -%}
    {%- endfor -%}
    {{ return(mended.sql) }}
{% endmacro %}
