sources:
  - name: raw
    schema: main
    tables: [{name: orders}, {name: payments}, {name: refunds}]

models:
  - name: sales
    columns:
      - name: order_id
        data_tests: [unique]
