sources:
  - name: raw
    tables: [{name: readings}, {name: tickets}, {name: visits}]

models:
  - name: latest
    columns:
      - name: id
        data_tests: [not_null]
