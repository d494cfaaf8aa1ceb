dyetest:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: warehouse.duckdb
      threads: 1
      config_options:
        autoinstall_known_extensions: false
