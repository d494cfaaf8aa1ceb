packages:
  - local: dbt_packages/warehouse
