seeds:
  - name: copied
    config: {delimiter: ";", column_types: {code: varchar, id: smallint}}
  - name: inserted
    config: {fast: false}
  - name: refreshed
    config: {full_refresh: true}
