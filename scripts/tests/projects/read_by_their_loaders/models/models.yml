sources:
  - name: files
    tables:
      - name: long
        meta: {external_location: long.csv}
      - name: german
        meta:
          external_location: >-
            read_csv('german.csv', delim = ';', decimal_separator = ',', dateformat = '%d.%m.%Y', nullstr = 'k.A.')
models:
  - name: from_copied
    columns:
      - {name: name, data_tests: [not_null]}
      - {name: kilos_type, data_tests: [{accepted_values: {arguments: {values: [DOUBLE]}}}]}
  - name: from_inserted
    columns: [{name: name, data_tests: [not_null]}]
  - name: from_long
    columns: [{name: id, data_tests: [unique]}, {name: qty, data_tests: [not_null]}]
  - name: from_german
    columns: [{name: shop, data_tests: [not_null]}]
