sources:
  - name: raw
    tables:
      - name: orders
        config:
          loaded_at_query: "select max({{ var('stamp', 'loaded_at') }}) from {{ this.schema }}.{{ this.identifier }}"
          freshness: {error_after: {count: 1, period: day}}
        columns:
          - name: amount
            data_tests: [{not_null: {name: no_amount, config: {store_failures: true, severity: warn}}}]
          - name: id
            data_tests: [{unique: {name: repeated, config: {store_failures: true}}}]
      - name: refunds
        columns:
          - name: amount
            data_tests: [{not_null: {name: no_refund, config: {store_failures: true, severity: warn}}}]
  - name: audit
    schema: main_dbt_test__audit
    tables: [{name: no_refund}]
models:
  - name: good_orders
    columns:
      - {name: amount, data_tests: [not_null]}
      - {name: kilos, data_tests: [{not_null: {config: {tags: [weekly]}}}, {unique: {config: {enabled: false}}}]}
  - name: good_refunds
    columns: [{name: amount, data_tests: [not_null]}]
  - name: retired
    columns: [{name: id, data_tests: [unique]}]
