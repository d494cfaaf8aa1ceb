sources:
  - name: raw
    tables:
      - name: customers
      - name: orders
        config:
          loaded_at_field: placed_at
          freshness:
            warn_after: {count: 12, period: hour}
            error_after: {count: 3, period: day}
      - name: payments

models:
  - name: customers
    columns:
      - {name: customer_id, data_tests: [unique]}
      - {name: email, data_tests: [unique]}
  - name: orders
    columns:
      - {name: order_id, data_tests: [unique]}
      - name: customer_id
        data_tests:
          - relationships:
              name: order_has_customer
              arguments: {to: ref('customers'), field: customer_id}
  - name: payments
    columns:
      - name: order_id
        data_tests:
          - relationships:
              name: payment_has_order
              arguments: {to: ref('orders'), field: order_id}

exposures:
  - name: finance
    type: dashboard
    owner: {name: finance}
    depends_on: [ref('revenue')]
