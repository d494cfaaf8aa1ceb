sources:
  - name: raw
    tables:
      - name: audit
      - name: recent_notes
      - name: customers
      - name: orders
        config:
          loaded_at_field: placed_at
          freshness: {error_after: {count: 2, period: day}}

models:
  - name: orders
    config:
      materialized: incremental
      post_hook: delete from raw.audit
      grants: {select: [public]}
    columns:
      - name: id
        data_tests:
          - unique: {config: {store_failures: true, schema: audits}}
      - name: customer_id
        data_tests:
          - relationships:
              name: customers_exist
              arguments: {to: ref('customers'), field: id}
  - name: revenue
    config:
      materialized: table
      schema: marts
      contract: {enforced: true}
    columns:
      - {name: country, data_type: text}
      - {name: amount, data_type: numeric, constraints: [type: not_null]}
