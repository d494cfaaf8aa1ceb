models:
  - name: rpt_region_mean
    description: Stage 5, serve. One row per region and unit.
    config:
      group: reporting
      contract: {enforced: true}
      meta: {tier: 1, staleness_minutes: 64800}
    columns:
      - {name: region, data_type: string}
      - name: mean_consumption
        data_type: decimal(28, 2)
        description: The mean of the region's monthly totals, to two decimals, without the newest while it is under half covered.
      - {name: unit, data_type: string}
