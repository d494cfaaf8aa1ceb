sources:
  - name: raw
    schema: main
    tables: [{name: stores}, {name: customers}, {name: orders}]

models:
  - name: sales
    columns:
      - name: order_id
        data_tests: [unique]
