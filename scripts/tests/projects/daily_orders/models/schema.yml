sources:
  - name: raw
    tables: [{name: orders}, {name: stores}]

models:
  - name: orders
    columns: [{name: id, data_tests: [unique]}]
