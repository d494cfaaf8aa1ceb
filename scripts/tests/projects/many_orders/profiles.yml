fixture:
  target: dev
  outputs:
    dev: {type: duckdb, path: fixture.duckdb}
    postgres:
      type: postgres
      host: "{{ env_var('PGHOST', '') }}"
      port: "{{ env_var('PGPORT', '0') | as_number }}"
      user: "{{ env_var('PGUSER', '') }}"
      password: "{{ env_var('PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE', '') }}"
      schema: analytics
