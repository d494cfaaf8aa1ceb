sources:
  - {name: raw, schema: main, tables: [{name: loaded}, {name: audit}]}
  - {name: second, database: second, schema: main, tables: [{name: items}]}
  - {name: hooked, database: hooked, schema: main, tables: [{name: parts}]}
models:
  - name: copied_out
    columns: [{name: id, data_tests: [unique]}]
