seeds:
  - name: shipments
    config:
      column_types: {shipped_on: varchar(40), units: varchar(40), price: varchar(40)}

models:
  - name: typed
    columns:
      - {name: id, data_tests: [unique]}
      - name: carrier
        data_tests:
          - accepted_values: {name: known_carrier, arguments: {values: [road, rail, sea]}}
  - name: packed
    columns:
      - {name: unit_price, data_tests: [not_null]}
