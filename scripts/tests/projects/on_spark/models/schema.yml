sources:
  - name: raw
    tables:
      - name: visits

models:
  - name: guests
    config: {materialized: table}
    columns:
      - name: id
        data_tests: [unique]
