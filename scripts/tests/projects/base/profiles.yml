fixture:
  target: dev
  outputs:
    dev: {type: duckdb, path: fixture.duckdb}
