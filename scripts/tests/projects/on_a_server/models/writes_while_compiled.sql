{% if execute %}{% do run_query("update raw.audit set note = 'compiled'; commit") %}{% endif %}
select 1 as one
