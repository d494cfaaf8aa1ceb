sources:
  - name: till
    schema: main
    tables:
      - name: orders
        config:
          meta: {watermark: day}
        columns:
          - name: id
            data_tests: [unique]

models:
  - name: revenue
    # Keys that the project used for something else before it had a ledger.
    config: {group: finance, meta: {tier: gold, partition: daily}}
    data_tests:
      - dyetest.satisfies:
          name: modest
          arguments: {condition: total < 15}
          config: {error_if: "> 5"}

groups:
  - name: finance
    owner: {name: Finance team}
