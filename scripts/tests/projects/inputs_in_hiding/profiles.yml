fixture:
  target: dev
  outputs:
    dev: {type: duckdb, path: ../elsewhere.duckdb}
