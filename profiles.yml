# DYETEST_STATEMENT_SECONDS is how long one statement may run. 0 is no limit.
dyetest:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: warehouse.duckdb
      threads: 1
      config_options:
        autoinstall_known_extensions: false
      settings:
        max_execution_time: "{{ env_var('DYETEST_STATEMENT_SECONDS', '300') }}000"  # Milliseconds.

    postgres:
      type: postgres
      host: "{{ env_var('PGHOST', 'localhost') }}"
      port: "{{ env_var('PGPORT', '5432') | as_number }}"
      user: "{{ env_var('PGUSER') }}"
      password: "{{ env_var('PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE') }}"
      schema: "{{ env_var('DYETEST_SCHEMA', 'meter') }}"
      threads: 1
      # dbt-postgres has no key for a time limit. It hands this one to the server as options, which a tab separates.
      search_path: >-
        {%- set seconds = env_var('DYETEST_STATEMENT_SECONDS', '300') -%}
        {{ '' if seconds == '0' else 'public\t--statement_timeout=' ~ seconds ~ 's' }}

    # A session in dbt's own process, or the Thrift server at DYETEST_SPARK_HOST.
    spark:
      type: spark
      method: "{{ 'thrift' if env_var('DYETEST_SPARK_HOST', '') else 'session' }}"
      host: "{{ env_var('DYETEST_SPARK_HOST', '') or 'localhost' }}"
      port: "{{ env_var('DYETEST_SPARK_PORT', '10000') | as_number }}"
      user: "{{ env_var('DYETEST_SPARK_USER', 'dbt') }}"
      password: "{{ env_var('DYETEST_SPARK_PASSWORD', '') or none | as_native }}"
      auth: "{{ 'LDAP' if env_var('DYETEST_SPARK_PASSWORD', '') else none | as_native }}"
      schema: "{{ env_var('DYETEST_SCHEMA', 'meter') }}"
      threads: 1
      server_side_parameters:
        spark.sql.session.timeZone: UTC
        spark.sql.legacy.createHiveTableByDefault: "false"
        # A Thrift server takes settings only with this prefix. A session has no time limit.
        set:hiveconf:spark.sql.session.timeZone: UTC
        set:hiveconf:spark.sql.thriftServer.queryTimeout: "{{ env_var('DYETEST_STATEMENT_SECONDS', '300') }}"
