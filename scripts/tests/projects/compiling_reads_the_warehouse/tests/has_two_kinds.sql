-- Compiles to a constant.
{% set columns = adapter.get_columns_in_relation(ref('by_kind')) %}
select 1 as problem where {{ columns | length != 3 }}
