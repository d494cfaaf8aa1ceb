sources:
  - name: raw
    tables:
      - name: stores
      - name: orders  # One row for each order.
      - name: items

models:
  - name: sales
    columns:
      - name: order_id
        tests: [unique]
      - name: store_id
        tests:
          - relationships:
              to: source('raw', 'stores')
              field: id
