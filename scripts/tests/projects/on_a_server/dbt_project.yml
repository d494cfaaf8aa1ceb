name: fixture
profile: fixture
flags:
  send_anonymous_usage_stats: false
  require_generic_test_arguments_property: true

on-run-start: insert into raw.audit values ('start')
on-run-end:
  - "{% if execute %}{% do run_query('truncate raw.audit') %}{% endif %}"
  - "{% if not var('dyetest_sandbox', false) %}insert into raw.audit values ('end'){% endif %}"
