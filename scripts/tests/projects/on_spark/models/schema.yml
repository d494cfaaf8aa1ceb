sources:
  - name: raw
    tables:
      - name: visits

models:
  - name: guests
    config: {materialized: table, location_root: elsewhere}
    columns:
      - name: id
        data_tests: [unique]
