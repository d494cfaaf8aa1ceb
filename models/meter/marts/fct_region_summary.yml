models:
  - name: fct_region_summary
    description: Stage 4, summary. One row per region, period and unit that has any consumption row.
    config:
      meta: {tier: 2, partition: period, watermark: period}

    data_tests:
      - use_anomalies:
          name: consumption_level
          arguments: {grain: month}
          config:
            severity: warn
            tags: [hardened]
            meta: {action: alert, dimension: consistency}

      - satisfies:
          name: some_consumption
          arguments: {condition: consumption > 0}
          config:
            severity: warn
            tags: [hardened]
            meta: {action: alert, dimension: validity}
