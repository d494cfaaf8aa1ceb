{% set absent = source('raw', 'absent') %}
select {{ 1 if load_relation(absent) else 0 }} as is_there
