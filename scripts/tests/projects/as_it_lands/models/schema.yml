sources:
  - name: raw
    tables: [{name: typed}, {name: text}, {name: json}, {name: nested}]

models:
  - name: stg_orders
    columns:
      - {name: order_id, data_tests: [unique, not_null]}
      - {name: ordered_at, data_tests: [not_null]}
