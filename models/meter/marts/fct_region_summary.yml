models:
  - name: fct_region_summary
    description: Stage 4, summary. One row per region, period and unit that has any consumption row.
    config:
      meta: {tier: 2, partition: period, watermark: period}

    data_tests:
      - metric_anomalies:
          name: consumption_level
          # One month of readings gives no consumption yet.
          arguments: {period: period, grain: month, by: [region, unit], metrics: [sum(consumption)], allow_empty: true}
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
