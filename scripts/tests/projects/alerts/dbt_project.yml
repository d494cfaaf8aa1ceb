name: shop
version: "1.0"
profile: shop

flags:
  send_anonymous_usage_stats: false

vars:
  dyetest_ledger: true

dispatch:
  - macro_namespace: dbt
    search_order: [shop, dyetest, dbt]
