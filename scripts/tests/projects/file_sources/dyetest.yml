faults:
  - {name: parquet, input: files.prices, kind: duplicate_rows, where: id = 1}
  - {name: glob, input: files.stock, kind: drop_rows, where: shelf = 'b'}
  - {name: function_call, input: files.labels, kind: set_null, column: label, where: id = 1}
  - {name: csv_retyped, input: files.stock, kind: retype, column: id, to: varchar}
  - {name: csv_empty, input: files.stock, kind: empty_load}
  - {name: view_over_file, input: files.rates, kind: set_null, column: rate, where: id = 1}
