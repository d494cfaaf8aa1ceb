sources:
  - name: raw
    schema: main
    tables: [{name: shops}, {name: visits}, {name: recent_visits}, {name: unused}, {name: absent}, {name: extras}]
models:
  - name: a_hard_coded
    columns: [{name: name, data_tests: [not_null]}]
