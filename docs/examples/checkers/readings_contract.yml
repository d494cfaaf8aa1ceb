dataset: warehouse/main/meter_readings

columns:
  - name: subscriber
    checks:
      - missing:
  - name: index
    checks:
      - missing:

checks:
  - row_count:
  - duplicate:
      columns: [subscriber, period]
