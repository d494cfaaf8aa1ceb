sources:
  - name: files
    schema: main
    tables:
      - name: prices
        config: {meta: {external_location: "data/{name}.parquet"}}
        columns: [{name: id, data_tests: [unique]}]
      - name: stock
        config: {external_location: "data/stock_*.csv"}
      - name: labels
        config: {meta: {external_location: "read_csv('../labels.csv', delim=';')"}}
      - name: rates
models:
  - name: tripled
    columns: [{name: rate, data_tests: [not_null]}]
