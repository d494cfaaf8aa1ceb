sources:
  - name: raw
    tables: [{name: loads}, {name: prices}]

models:
  - name: by_grower
    columns:
      - name: grower_id
        data_tests: [unique]
      - name: first_load
        data_tests:
          - accepted_values: {arguments: {values: [0, 1, 3, 4, 7], quote: false}}

unit_tests:
  - name: the_first_load_has_the_lowest_number
    model: by_grower
    given:
      - input: ref('payments')
        rows: [{grower_id: 1, load_id: 5}, {grower_id: 1, load_id: 9}]
    expect:
      rows: [{grower_id: 1, first_load: 5}]
  - name: a_grower_with_no_price_is_listed
    model: payments
    given:
      - input: ref('weighed')
        format: sql
        rows: select 1 as load_id, 9 as grower_id, 2025 as harvest, 10 as kilos, 'cash' as method
      - input: source('raw', 'prices')
        rows: []
    expect:
      rows: [{load_id: 1, amount: 0}]
  - name: no_loads_make_no_days
    model: daily
    overrides: {macros: {is_incremental: false}}
    given:
      - input: source('raw', 'loads')
        rows: []
    expect:
      rows: []
