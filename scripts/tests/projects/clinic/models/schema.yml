sources:
  - name: raw
    tables: [{name: patients}, {name: visits}]

models:
  - name: bills
    config: {materialized: table}
    columns:
      - name: visit_code
        data_tests: [unique]
      - name: patient_id
        data_tests:
          - not_null: {config: {store_failures: true}}

exposures:
  - name: accounts
    type: dashboard
    owner: {name: accounts}
    depends_on: [ref('bills'), ref('takings')]
