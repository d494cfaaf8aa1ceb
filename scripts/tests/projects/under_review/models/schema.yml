sources:
  - name: raw
    tables: [{name: orders}, {name: customers}]

models:
  - name: fct_revenue
    columns:
      - name: order_id
        data_tests: [unique]
      - name: revenue
        data_tests: [not_null]
  - name: dim_customers
    columns:
      - name: customer_id
        data_tests: [unique]
