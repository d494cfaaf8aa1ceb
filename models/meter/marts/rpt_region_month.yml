models:
  - name: rpt_region_month
    description: Stage 5, serve. One row per region, period and unit. It is what `dyetest export` writes.
    config:
      group: reporting
      contract: {enforced: true}
      meta: {tier: 1, partition: period, watermark: period, staleness_minutes: 64800}
    columns:
      - {name: region, data_type: string}
      - {name: period, data_type: string}
      - {name: unit, data_type: string}
      - {name: consumption, data_type: "decimal(28, 4)"}
      - name: share_covered
        data_type: decimal(5, 4)
        description: The meter-days that reads cover, of those in service (see int_counters_in_service).
      - name: share_estimated
        data_type: decimal(5, 4)
        description: The subscribers whose use in this month ends at an estimate, of those in the total.
