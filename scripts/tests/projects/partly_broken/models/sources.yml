sources:
  - name: raw
    schema: main
    tables: [{name: events}]
