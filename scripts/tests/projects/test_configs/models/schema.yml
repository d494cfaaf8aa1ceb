models:
  - name: staged
    columns:
      - name: weight
        data_tests:
          - not_null:
              name: few_warn_many_fail
              config: {warn_if: ">1", error_if: ">5"}
          - accepted_values:
              name: warns_on_clean_data
              arguments: {values: [1, 2, 3, 4, 5, 6], quote: false}
              config: {error_if: ">2"}
      - name: kind
        data_tests:
          - not_null:
              name: only_high_ids
              config: {where: id >= 30, store_failures: true}
          - unique:
              name: red_on_clean_data
      - name: id
        data_tests:
          - unique:
              name: counts_repeats
              config: {fail_calc: "coalesce(sum(n_records), 0)", limit: 2, warn_if: ">2", error_if: ">4"}

  - name: contracted
    config:
      materialized: table
      contract: {enforced: true}
    columns:
      - {name: id, data_type: bigint}
      - {name: day, data_type: date, constraints: [{type: not_null}]}
