models:
  - name: fct_region_summary
    description: Stage 4, summary. One row per region and period that has any consumption row.
