sources:
  - name: raw
    schema: main
    tables: [{name: updates}]
models:
  - name: accounts
    columns: [{name: account, data_tests: [unique]}]
