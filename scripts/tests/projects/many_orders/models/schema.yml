sources:
  - name: raw
    tables: [{name: customers}, {name: orders}, {name: items}, {name: products}, {name: stores}]

models:
  - name: stg_customers
    columns:
      - {name: customer_id, data_tests: [unique, not_null]}
  - name: stg_orders
    columns:
      - {name: order_id, data_tests: [unique, not_null]}
      - name: customer_id
        data_tests:
          - relationships: {name: orders_have_customers, arguments: {to: ref('stg_customers'), field: customer_id}}
      - name: status
        data_tests:
          - accepted_values: {name: status_is_known, arguments: {values: [placed, delivered, returned]}}
  - name: stg_items
    columns:
      - {name: item_id, data_tests: [unique]}
      - name: order_id
        data_tests:
          - relationships: {name: items_have_orders, arguments: {to: ref('stg_orders'), field: order_id}}
      - name: quantity
        data_tests:
          - not_null:
              name: few_quantities_are_missing
              config: {warn_if: "> 100", error_if: "> 100"}
  - name: fct_orders
    columns:
      - {name: list_value, data_tests: [not_null]}
  - name: daily_revenue
    columns:
      - {name: revenue, data_tests: [not_null]}
