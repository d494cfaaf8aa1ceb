models:
  - name: rpt_region_mean
    description: Stage 5, serve. One row per region.
    columns:
      - name: mean_consumption
        description: The mean of the region's monthly totals, to two decimals.
