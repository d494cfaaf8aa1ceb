sources:
  - name: raw
    tables:
      - {name: orders}
      - {name: order_lines}
      - {name: invoices}
      - {name: invoice_lines}
      - {name: pings}
      - {name: moves}
      - {name: tickets}
      - {name: payments}

models:
  - name: merged
    columns:
      - {name: id, data_tests: [unique]}
      - {name: ordered_at, data_tests: [not_null]}
      - {name: amount, data_tests: [not_null]}
  - name: dim_members
    columns: [{name: member_id, data_tests: [unique]}]
  - name: dim_tickets
    columns: [{name: id, data_tests: [unique]}]
