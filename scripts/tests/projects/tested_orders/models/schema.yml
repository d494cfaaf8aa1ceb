sources:
  - name: shop
    tables:
      - name: orders
        config:
          meta: {external_location: data/orders.csv}
        columns:
          - name: status
            data_tests: [not_null]

models:
  - name: orders
    columns:
      - name: id
        data_tests:
          - unique: {name: one_row_each}
      - name: customer
        data_tests:
          - relationships:
              name: known_customer
              arguments: {to: ref('customers'), field: id}
      - name: status
        data_tests:
          - not_null: {name: has_status}
          - accepted_values:
              name: known_status
              arguments: {values: [paid, open]}
      - name: amount
        data_tests:
          - not_null:
              name: paid_has_amount
              config: {where: "status = 'paid'"}
      - name: customer + 0
        data_tests:
          - unique:
              name: one_open_order_each
              config: {where: "status <> 'paid' and id > 2"}
