models:
  - name: row_lineage
    description: One row per link from a row of one stage to a row of the next that was computed from it.
    columns:
      - name: region
        description: The value in the row that the link leads to.
      - name: from_value
        description: The index or the consumption of the row that the link starts at.
