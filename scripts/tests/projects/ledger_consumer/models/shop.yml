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
    config: {group: finance}

groups:
  - name: finance
    owner: {name: Finance team}
