tested_orders:
  target: dev
  outputs:
    dev: {type: duckdb, path: orders.duckdb, threads: 1}
