name: fixture
profile: fixture
flags:
  send_anonymous_usage_stats: false
on-run-start:
  - "attach if not exists '{{ env_var('OUTSIDE') }}/hooked.duckdb' as hooked"
  - "create or replace table main.loaded as select range as id from range(10)"
  - "create table if not exists main.audit (rows bigint)"
on-run-end:
  - "export database '{{ env_var('OUTSIDE') }}/backup'"
